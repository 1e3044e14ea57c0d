-- name = "rank"
-- description = "All algorithms, best first, with their score, how many instances they solve, the total of their scores, any wrong answers, and the `hits` of `gap`. Ties share a rank."
-- example = "rank using par2 by family top 3"
-- omit = { wrong = 0 }
-- units = { score = "score", total = "score" }
-- options = true
-- better = { rank = "lower", solved = "higher", hits = "higher" }
-- charts = ["cactus", "cdf", "profile", "bars", "heatmap", "revisions", "box"]
-- bars = { title = "Ranking", label = "$algorithm", value = "score", axis = "$score" }
-- grouped = true
-- checks_ranks = true
select group_id, rank, algorithm, score, solved, total, columns('^(wrong|hits)$')
from ranking order by rank, algorithm
