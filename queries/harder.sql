-- name = "harder"
-- description = "Whether instance `i` is strictly harder than `j` for algorithm `a`, and by how much."
-- parameters = { i = "instance", j = "instance", a = "algorithm" }
-- example = "harder(pigeons_9, pigeons_6, glucose3)"
-- reads = "order"
-- grouped = true
select group_id, i.standing < j.standing as harder, j.q - i.q as difference,
    i.performance as i, j.performance as j
from a as i join a as j using (group_id)
where i.instance = $i and j.instance = $j
