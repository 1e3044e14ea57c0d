-- name = "regressions"
-- description = "The instances on which `a` is worse than `b`, worst first."
-- parameters = { a = "algorithm", b = "algorithm" }
-- example = "regressions(cadical195, minisat22) top 5"
-- reads = "order"
-- sorted_by = ["relative", "loss"]
-- units = { loss = "q", a = "score", b = "score" }
-- ratios = ["ratio"]
-- charts = ["scatter"]
-- grouped = true
with scales as (
    select group_id, $linear and min(score) >= 0 and max(score) > 2 * min(score) as differ
    from b where solved group by 1
)
select group_id, instance,
    if(a.score * b.score >= 0, a.score / nullif(b.score, 0), null) as ratio, b.q - a.q as loss,
    abs(a.score - b.score) / nullif(abs(b.score), 0) as relative,
    a.performance as a, b.performance as b
from a join b using (group_id, instance) left join scales using (group_id)
where a.standing < b.standing
-- A run that now fails comes before any that is merely slower.
order by loss is null desc, b.solved and not a.solved desc,
    if(differ and a.solved, relative, null) desc nulls last, loss desc, instance
