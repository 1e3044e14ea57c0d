-- name = "vbs"
-- description = "The virtual best: all algorithms together, each instance getting the best of their performances."
-- example = "diff(vbs, sbs)"
select (select list(algorithm order by algorithm) from algorithms) as algorithms,
    favg(score order by instance_id) as score, round(sum(solved_share), 6) as solved
from best
