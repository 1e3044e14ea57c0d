-- name = "performance"
-- description = "The performance of an algorithm on an instance: a value, or the name of a class without one."
-- parameters = { a = "algorithm", i = "instance" }
-- example = "performance(kissat404, pigeons_8)"
-- reads = "performances"
-- grouped = true
select group_id, $a as algorithm, instance, performance, solved from a
