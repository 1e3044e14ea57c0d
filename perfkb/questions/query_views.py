"""The views that a named query reads. Each has the column `group_id`."""

from perfkb.expressions.rounding import TIE
from perfkb.expressions.sql import literal
from perfkb.questions.clauses import OWNERS
from perfkb.questions.groups import Groups, Members
from perfkb.questions.judged_runs import SHARE_DIGITS
from perfkb.questions.judging import Judging
from perfkb.questions.performance_table import PerformanceTable
from perfkb.store.records import Dataset
from perfkb.store.views import RUN_COLUMNS, named_fields

_RUN_COLUMNS = (*RUN_COLUMNS, "group_id", "algorithm_id", "instance_id", "stored_status")


def data_views(judging: Judging, groups: Groups) -> dict[str, str]:
    """Return the views `instances`, `algorithms` and `runs`."""
    dataset = judging.dataset
    views = {}
    for owner in OWNERS:
        fields = named_fields(dataset, owner, (owner, f"{owner}_id", "group_id"))
        views[f"{owner}s"] = f"""
            select group_id, name as {owner}, id as {owner}_id {fields}
            from {groups.rows(owner)} t"""
    fields = named_fields(dataset, "run", _RUN_COLUMNS)
    time = "" if "time" in dataset.fields_of("run") else ", null::double as time"
    runs = groups.tagged(judging.runs)
    columns = f"repetition, status, answer {fields} {time}, stored_status"
    views["runs"] = _with_names(dataset, runs, columns)
    return views


def ordered(performances: PerformanceTable) -> str:
    return _with_names(performances.groups.dataset, performances.table, _columns(performances))


def quantified(performances: PerformanceTable) -> str:
    columns = _columns(performances, "q", "score")
    return _with_names(performances.groups.dataset, performances.table, columns)


def ranking(performances: PerformanceTable) -> str:
    """Algorithms whose mean quantifications differ only by rounding share a rank."""
    solved = "sum(p.solved::int)::bigint"  # which Python fetches faster than a hugeint
    if performances.mixed:  # an instance counts by the share of its repetitions that are solved
        solved = f"round(fsum(p.solved_share), {SHARE_DIGITS})"
    read = performances.quick_columns.listed("q", "score", "solved", "solved_share")
    hit = performances.criterion.is_hit("p.score")
    hits = f", count(*) filter ({hit}) as hits" if hit else ""
    aggregates, means = _means(performances)
    sums = f"""
        select group_id, algorithm as id, {aggregates},
            {performances.sum("p.score")} as total, {solved} as solved {hits}
        from (select group_id, algorithm, {read} from {performances.table}) p group by 1, 2"""
    totals = f"select *, {means} from ({sums})"
    placed = f"""
        select *, row_number() over best_first as place,
            lag(q) over best_first - q <= {TIE} * greatest(size, lag(size) over best_first) as tied
        from ({totals}) window best_first as (partition by group_id order by q desc, id)"""
    wrong, wrong_answers = "0", ""
    if performances.wrong:
        wrong = "coalesce(wrong, 0)"
        wrong_answers = f"""left join (
            select group_id, algorithm as id, count(*) as wrong
            from {performances.runs} where status = 'wrong' group by 1, 2
        ) using (group_id, id)"""
    algorithms = performances.groups.dataset.table("algorithm")
    return f"""
        select group_id,
            max(if(tied, 1, place)) over (partition by group_id order by place) as rank,
            name as algorithm, id as algorithm_id, q, score, solved, total, {wrong} as wrong
            {hits and ", hits"}
        from ({placed}) join (select id, name from {algorithms}) using (id)
        {wrong_answers}"""


def _means(performances: PerformanceTable) -> tuple[str, str]:
    """Return aggregates, and the columns that give `score`, `q` and `size` from them and `total`.

    `size` is that of the numbers that `q` was added up from. Where the score is a line in the
    quantification, one sum serves both.
    """
    line = performances.criterion.score_line
    if not (line and line.slope):
        aggregates = f"{performances.mean('p.q')} as q, max(abs(p.q)) as size"
        if line:
            return f"{aggregates}, count(p.score) as scored", "total / scored as score"
        return aggregates, f"{performances.criterion.score_of('q')} as score"

    slope, intercept = literal(line.slope), literal(line.intercept)
    aggregates, largest = "count(p.score) as scored", "score"
    if performances.classes.has_negative_scores:
        aggregates, largest = f"{aggregates}, max(abs(p.score)) as largest", "largest"
    means = f"""total / scored as score, (score - {intercept}) / {slope} as q,
        (abs({intercept}) + {largest}) / abs({slope}) as size"""
    return aggregates, means


def virtual_best(performances: PerformanceTable, algorithms: Members | None = None) -> str:
    """Return a query for each instance's best performance among these algorithms, or among all."""
    table = performances.table
    if algorithms:
        in_group = "and m.group_id = p.group_id" if algorithms.is_keyed else ""
        table = f"(from {table} p semi join {algorithms.table} m on m.id = p.algorithm {in_group})"
    columns = performances.columns
    if performances.blended:
        best_first = f"{columns.standing} desc, {columns.solved_share} desc, algorithm"
        best = f"""
            from {table}
            qualify row_number() over (partition by group_id, instance order by {best_first}) = 1"""
    else:
        best = f"""
            select group_id, instance, class,
                arg_max_null(value, {performances.criterion.merit}) as value
            from {table} group by group_id, instance, class
            qualify class = min(class) over (partition by group_id, instance)"""
    return f"""
        select group_id, name as instance, id as instance_id, {_columns(performances, "q", "score")}
        from ({best}) t join {performances.groups.dataset.table("instance")} on id = t.instance"""


PERFORMANCE_VIEWS = {
    "ordered": ordered,
    "quantified": quantified,
    "ranking": ranking,
    "best": virtual_best,
}


def _with_names(dataset: Dataset, table: str, columns: str) -> str:
    return f"""
        select t.group_id, a.name as algorithm, i.name as instance,
            t.algorithm as algorithm_id, t.instance as instance_id, {columns}
        from {table} t
        join {dataset.table("algorithm")} a on a.id = t.algorithm
        join {dataset.table("instance")} i on i.id = t.instance"""


def _columns(performances: PerformanceTable, *more: str) -> str:
    listed = performances.columns.listed("solved", "solved_share", "standing", "performance", *more)
    return f"class, {performances.criterion.class_name} as class_name, value, {listed}"
