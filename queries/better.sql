-- name = "better"
-- description = "Whether `a` is strictly better than `b` on instance `i`, and by how much."
-- parameters = { a = "algorithm", b = "algorithm", i = "instance" }
-- example = "better(cadical195, minisat22, pigeons_8)"
-- reads = "order"
-- grouped = true
select group_id, a.standing > b.standing as better, a.q - b.q as difference,
    a.performance as a, b.performance as b
from a join b using (group_id, instance)
