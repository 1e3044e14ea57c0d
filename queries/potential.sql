-- name = "potential"
-- description = "The scores of the single best and the virtual best, and the gap that selecting per instance could close."
-- example = "potential using par10"
-- omit = { tied = [] }
with single as (from ranking order by rank, algorithm limit 1)
select any_value(single.score) as sbs, favg(best.score order by instance_id) as vbs,
    abs(favg(own.score - best.score order by instance_id)) as gap, any_value(algorithm) as single_best,
    any_value(single.solved) as sbs_solved, round(sum(best.solved_share), 6) as vbs_solved,
    (select list(algorithm order by algorithm)[2:] from ranking where rank = 1) as tied
from single join quantified own using (algorithm) join best using (instance_id)
