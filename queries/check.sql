-- name = "check"
-- description = "What is wrong or suspicious in the data: missing runs, conflicts, wrong answers, an unlikely cutoff."
-- example = "check"
-- reads = "runs"
with gaps as (
    select algorithm, (select count(*) from instances) - coalesce(ran, 0) as absent
    from algorithms
    left join (select algorithm_id, count(distinct instance_id) as ran from runs group by 1) using (algorithm_id)
), first_gaps as (
    select g.algorithm, min(i.instance) as instance
    from (from gaps where absent > 0 order by absent desc, algorithm limit 20) g cross join instances i
    anti join runs r on r.algorithm = g.algorithm and r.instance_id = i.instance_id
    group by 1
), times as (
    select max(time) filter (status = 'solved') as slowest,
        count(*) filter (status = 'solved' and time > $measured_cutoff) as late,
        count(*) filter (status = 'timeout') as timeouts,
        count(*) filter (status = 'timeout' and time < $measured_cutoff / 2) as early
    from runs
)
select 'missing' as problem,
    format('{} has no run on {} of {} instances', algorithm, absent, (select count(*) from instances))
        || coalesce(', such as ' || instance, '') as detail
from gaps left join first_gaps using (algorithm)
where absent > 0

union all
select 'conflict', format('{} is {} according to {}, but {} according to {}', instance,
    min(answer) filter (answer in ('sat', 'true')), min(algorithm) filter (answer in ('sat', 'true')),
    min(answer) filter (answer in ('unsat', 'false')), min(algorithm) filter (answer in ('unsat', 'false')))
from runs
where answer in ('sat', 'unsat', 'true', 'false') and stored_status != 'wrong'
group by instance, answer in ('sat', 'unsat')
having min(answer) != max(answer)

union all
select 'conflict', format('{} solved {} in only {} of {} runs', algorithm, instance,
    count(*) filter (status = 'solved'), count(*))
from runs
where $repeated
group by algorithm, instance
having bool_or(status = 'solved') and bool_or(status != 'solved')

union all
select 'wrong', format('{} answered wrongly in {} of its runs, such as on {}', algorithm, count(*), min(instance))
from runs
where status = 'wrong'
group by algorithm

union all
select 'time', format('{} has no time for {} of its solved runs, such as on {}', algorithm, count(*), min(instance))
from runs
where status = 'solved' and time is null and (select slowest from times) is not null
group by algorithm

union all
select 'cutoff', unnest(list_filter([
    if(slowest * 2.5 <= $measured_cutoff and not $narrowed,
        format('the cutoff is {:g} s, but the slowest solved run took only {:g} s', $measured_cutoff, slowest), null),
    if(early > timeouts / 2,
        format('the cutoff is {:g} s, but {} timeouts took less than half of that', $measured_cutoff, early), null),
    if(late > 0, format('the cutoff is {:g} s, but {} of the solved runs took longer', $measured_cutoff, late), null)
], lambda detail: detail is not null))
from times

order by problem, detail
