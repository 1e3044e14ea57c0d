-- name = "rank"
-- description = "All algorithms by their score, best first. Ties share a rank. The columns `wrong` and `hits` appear where they apply."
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
from ranking
where $top is null or rank <= $top or wrong > 0 -- any wrong answer keeps its column
order by rank, algorithm
