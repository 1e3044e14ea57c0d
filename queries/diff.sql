-- name = "diff"
-- description = "How much `a` gains over `b`, summed over the instances. It is positive if `a` is better."
-- parameters = { a = "algorithm", b = "algorithm" }
-- example = "diff(cadical195, minisat22) using par10"
-- units = { diff = "q" }
-- charts = ["scatter"]
-- grouped = true
select group_id, steady_sum(a.q - b.q) as diff
from a join b using (group_id, instance_id)
group by group_id
