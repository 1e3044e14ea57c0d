-- name = "check"
-- description = "Problems in the data: missing runs, conflicting or wrong answers, and an unlikely cutoff."
-- example = "check"
-- reads = "runs"
-- grouped = true
with sizes as (
    select group_id, count(*) as instances from instances group by 1
), pairs as (
    select group_id, algorithm_id, count(*) as ran from runs where not $repeated group by all
    union all
    select group_id, algorithm_id, count(distinct instance_id)
    from runs where $repeated group by all
), gaps as (
    select group_id, algorithm_id, algorithm, instances, instances - coalesce(ran, 0) as absent
    from algorithms join sizes using (group_id) left join pairs using (group_id, algorithm_id)
    where absent > 0
), first_gaps as (
    select group_id, algorithm_id, min(instance) as instance
    from (
        from gaps
        qualify row_number() over (partition by group_id order by absent desc, algorithm) <= 20
    )
    join (select group_id, instance_id, instance from instances) using (group_id)
    anti join runs using (algorithm_id, instance_id)
    group by all
), times as (
    select group_id, max(time) filter (status = 'solved') as slowest,
        count(*) filter (status = 'solved' and time > $measured_cutoff) as late,
        count(*) filter (status = 'timeout') as timeouts,
        count(*) filter (status = 'timeout' and time < $measured_cutoff / 2) as early
    from runs
    group by 1
)
select group_id, 'missing' as problem,
    format('{} has no run on {} of {} instances', algorithm, absent, instances)
        || coalesce(', such as ' || instance, '') as detail
from gaps left join first_gaps using (group_id, algorithm_id)

union all
select group_id, 'conflict', format('{} is {} according to {}, but {} according to {}', instance,
    min(answer) filter (answer not in ('unsat', 'false')),
    min(algorithm) filter (answer not in ('unsat', 'false')),
    min(answer) filter (answer in ('unsat', 'false')),
    min(algorithm) filter (answer in ('unsat', 'false')))
from runs
where answer in ('sat', 'optimal', 'unsat', 'true', 'false') and stored_status != 'wrong'
group by group_id, instance, answer in ('true', 'false')
having count(distinct answer in ('unsat', 'false')) = 2

union all
select group_id, 'conflict', format('{} has the answer {}', instance,
    string_agg(distinct answer || ' according to ' || algorithm, ', and '
        order by answer || ' according to ' || algorithm))
from runs
where stored_status = 'solved' and try_cast(answer as double) is not null
group by group_id, instance
having bool_or(status != 'solved')

union all
select group_id, 'conflict', format('{} has different optima according to {}', instance,
    string_agg(distinct algorithm, ' and ' order by algorithm) filter (status = 'unverified'))
from runs
where stored_status = 'solved' and answer in ('sat', 'optimal', 'unsat')
group by group_id, instance
having bool_or(status = 'unverified') and not bool_or(answer = 'unsat')

union all
select group_id, 'conflict', format('{} solved {} in only {} of {} runs', algorithm, instance,
    count(*) filter (status = 'solved'), count(*))
from runs
where $repeated
group by group_id, algorithm, instance
having bool_or(status = 'solved') and bool_or(status != 'solved')

union all
select group_id, 'wrong',
    format('{} answered wrongly in {} of its runs, such as on {}',
        algorithm, count(*), min(instance))
from runs
where status = 'wrong'
group by group_id, algorithm

union all
select group_id, 'time',
    format('{} has no time for {} of its solved runs, such as on {}',
        algorithm, count(*), min(instance))
from runs semi join (from times where slowest is not null) using (group_id)
where status = 'solved' and time is null
group by group_id, algorithm

union all
select group_id, 'cutoff', unnest(list_filter([
    if(slowest * 2.5 <= $measured_cutoff and not $narrowed,
        format('the cutoff is {:g} s, but the slowest solved run took only {:g} s',
            $measured_cutoff, slowest), null),
    if(early > timeouts / 2,
        format('the cutoff is {:g} s, but {} timeouts took less than half of that',
            $measured_cutoff, early), null),
    if(late > 0,
        format('the cutoff is {:g} s, but {} of the solved runs took longer',
            $measured_cutoff, late), null)
], lambda detail: detail is not null))
from times

order by problem, detail
