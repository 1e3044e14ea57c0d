-- name = "performance"
-- description = "The result of algorithm `a` on instance `i`: a value, or an outcome such as TIMEOUT."
-- parameters = { a = "algorithm", i = "instance" }
-- example = "performance(kissat404, pigeons_8)"
-- reads = "performances"
-- grouped = true
select group_id, $a as algorithm, instance, performance, solved from a
