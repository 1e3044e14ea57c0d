-- name = "rank"
-- description = "All algorithms, best first, with their mean score, how many instances they solve, and any wrong answers. Ties share a rank."
-- example = "rank using par2 by family top 3"
-- omit = { wrong = 0 }
-- grouped = true
select group_id, rank, algorithm, score, solved, wrong from ranking order by rank, algorithm
