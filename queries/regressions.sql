-- name = "regressions"
-- description = "The instances on which a does worse than b, worst first, with the quantification that it loses."
-- parameters = { a = "algorithm", b = "algorithm" }
-- example = "regressions(cadical195, minisat22) top 5"
-- reads = "order"
-- sorted_by = "loss"
-- grouped = true
select group_id, instance, b.q - a.q as loss, loss / nullif(abs(b.score), 0) as relative,
    a.performance as a, b.performance as b
from a join b using (group_id, instance)
where a.standing < b.standing
order by loss desc nulls first, instance
