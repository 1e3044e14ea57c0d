-- name = "rank"
-- description = "All algorithms, best first, with their score, how many instances they solve, the total of their scores, and any wrong answers. Ties share a rank."
-- example = "rank using par2 by family top 3"
-- omit = { wrong = 0 }
-- units = { score = "score", total = "score" }
-- options = true
-- better = { rank = "lower", solved = "higher" }
-- charts = ["cactus", "cdf", "profile", "bars", "heatmap", "revisions"]
-- bars = { title = "Ranking", label = "$algorithm", value = "score", axis = "$score" }
-- grouped = true
select group_id, rank, algorithm, score, solved, total, wrong
from ranking order by rank, algorithm
