-- name = "sbs"
-- description = "The single best algorithm. If several tie, it is the first by name, and `tied` lists the rest."
-- example = "sbs where family = 'parity'"
-- units = { score = "score" }
-- charts = ["cactus", "cdf", "profile"]
-- grouped = true
select group_id, [min(algorithm)] as algorithms, arg_min(score, algorithm) as score,
    arg_min(solved, algorithm) as solved, list(algorithm order by algorithm)[2:] as tied
from ranking
where rank = 1
group by group_id
