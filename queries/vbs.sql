-- name = "vbs"
-- description = "The virtual best algorithm, which takes the best result on each instance."
-- example = "diff(vbs, sbs)"
-- units = { score = "score", total = "score" }
-- charts = ["cactus", "cdf", "profile"]
-- grouped = true
select group_id, algorithms, score, solved, total
from (select group_id, list(algorithm order by algorithm) as algorithms from algorithms group by 1)
join (
    select group_id, mean_score(q, score) as score, round(sum(solved_share), 6) as solved,
        steady_sum(score) as total
    from best group by 1
) using (group_id)
