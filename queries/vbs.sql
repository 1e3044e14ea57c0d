-- name = "vbs"
-- description = "The virtual best: all algorithms together, each instance getting the best of their performances."
-- example = "diff(vbs, sbs)"
-- grouped = true
select group_id, algorithms, score, solved
from (select group_id, list(algorithm order by algorithm) as algorithms from algorithms group by 1)
join (
    select group_id, steady_mean(score) as score, round(sum(solved_share), 6) as solved
    from best group by 1
) using (group_id)
