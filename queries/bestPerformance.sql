-- name = "bestPerformance"
-- description = "The best result on each instance, or on `i`, and the algorithms that reach it."
-- parameters = { i = "instance?" }
-- example = "bestPerformance where family = 'pigeons'"
-- reads = "order"
-- gaps = true
-- grouped = true
select group_id, instance, any_value(performance) as performance,
    list(algorithm order by algorithm) as algorithms
from ordered
semi join (select group_id, instance_id, max(standing) as standing from ordered group by 1, 2)
    using (group_id, instance_id, standing)
group by group_id, instance_id, instance
order by instance_id
