-- name = "rank"
-- description = "All algorithms, best first, with their mean score and how many instances they solve. Ties share a rank."
-- example = "rank using par2 by family top 3"
select rank, algorithm, score, solved from ranking order by rank, algorithm
