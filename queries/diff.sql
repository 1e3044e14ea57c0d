-- name = "diff"
-- description = "The sum of a's quantifications minus the sum of b's: positive when a is better."
-- parameters = { a = "algorithm", b = "algorithm" }
-- example = "diff(cadical195, minisat22) using par10"
select fsum(a.q - b.q order by instance_id) as diff
from a join b using (instance_id)
