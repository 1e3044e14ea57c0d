-- name = "potential"
-- description = "The scores of the single best and the virtual best algorithm, and the gap between them."
-- example = "potential using par10"
-- omit = { tied = [] }
-- units = { sbs = "score", vbs = "score", gap = "score" }
-- algorithms = ["single_best"]
-- charts = ["cactus", "cdf", "profile"]
-- grouped = true
with single as (
    select group_id, min(algorithm) as algorithm, arg_min(score, algorithm) as score,
        arg_min(solved, algorithm) as solved, list(algorithm order by algorithm)[2:] as tied
    from ranking
    where rank = 1
    group by group_id
)
select group_id, any_value(single.score) as sbs, mean_score(best.q, best.score) as vbs,
    abs(sbs - vbs) as gap, any_value(algorithm) as single_best,
    any_value(single.solved) as sbs_solved, round(sum(best.solved_share), 6) as vbs_solved,
    any_value(tied) as tied
from single
join best using (group_id)
group by group_id
