"""What the words in a header suggest.

They rank the readings of a table, and never decide one alone.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

from perfkb.readers import vocabulary
from perfkb.readers.tables.cells.units import is_time_unit, split_unit

ALGORITHM = r"algo(r[iy]t\w*|name)?|alg|solver|tool|алгоритм|算法"
ALGORITHM_TOO = (
    r"meth?od\w*|метод|方法|approach|abordagem|enfoque|ansatz|verfahren|impl|implement\w+|planner|"
    r"prover|build|commit|sha|branch|library|lib|package|software|tooling|framework|engine|"
    r"language|lang|lenguaje|linguagem|sprache|compiler|backend|strateg\w+|estrategia|"
    r"(meta)?heuristi\w+|technique|tecnica|competitor|variable|database|db|settings|scheme|kernel|"
    r"encoding|formulation|policy|optimi[sz]er|classifier|estimator|protocol|architecture|"
    r"structure|estrutura|estructura|container"
)
ALGORITHM_PART = r"((solver|tool) )?version|(git )?commit( hash)?|config(uration)?|variant|preset"
INSTANCE = (
    r"instan[czst]\w*|inst?|benchmark|problem\w?|cnf|file(name)?|task|datei|fichier|arquivo|"
    r"archivo|plik|файл"
)
INSTANCE_PART = r"suite|(benchmark )?set|category|family|domain|folder|dir(ectory)?"
INSTANCE_TOO = (
    r"data ?(set)?|test ?(case)?|case|input|query|graph|map|scenario|workload|revision|corpus|"
    r"design|grafo|e?s?cenario|entrada|caso|conjunto|puzzle|formula|application|operation|op|"
    rf"prompt|matrix|image|circuit|network|distribution|pattern|shape|path|bench|{INSTANCE_PART}"
)
EITHER = r"model\w?|program\w*|system|name|function|label|title"
"""As often an algorithm as an instance."""
AGENT = r"\w{4,}(er|or)"
"""Words such as `parser` and `allocator`."""
REPETITION = (
    r"repetition|repl?|repeat|replicate|replica(tion)?|run|trial|attempt|seed|repeti\w+o|"
    r"execution|repeticion|execucao|ejecucion|semilla|semente|wiederholung"
)
REPETITION_TOO = r"iteration|iter|iteracao|iteracion|fold|round|cycle|rodada|sample|epoch"
OPTION = (
    r"(n|nb|num)?(threads?|cores|procs?|workers|cpus|gpus)|process(e|or|o|ore)s|procesos|ranks|n?p|"
    r"clients|concurrency|parallelism|hilos|потоки|level|batch|block(size)?|chunk|buffer|cache|"
    r"mode|flags?|depth|lr|alpha|beta|gamma|epsilon|tolerance|threshold|window|tile|"
    r"pop(ulation|size)?|mutation|crossover|temperature|tenure|hidden|layers|"
    r"param(eter)?s?|options?"
)
SIZE = (
    r"n|size|sz|length|len|dim(ension)?s?|elements|n?(vars|variables|clauses|literals|constraints|"
    r"nodes|vertices|edges|arcs|rows|columns|cols|nonzeros|nnz|jobs|machines|items|cities|points|"
    r"particles|digits|records|agents|customers)|"
    r"tam|tamanh?o|elementos|taille|große|groesse|rozmiar|размер"
)
TIME = (
    r"\w*times?|time(in\w+|total|spent)|elapsed|duration|latency|wall(clock)?|"
    r"\w*zeit|dauer|tiempo|tempo|temps|duree|czas|tijd|время|\w*时间|\w*時間"
)
MEMORY = r"memory|mem|memoria|(max)?rss|ram"
QUANTITY = (
    r"cost|objective|obj|value|score|acc(uracy)?|precision|recall|f1|auc|errors?|loss|rmse|mae|"
    r"mse|r2|gap|quality|throughput|speed|rate|energy|power|cycles|instructions|ops|g?flops|"
    r"bandwidth|conflicts|decisions|propagations|expansions|expanded|evaluations|iterations|steps|"
    r"restarts?|backtracks|visited|hits|misses|reward|fps|qps|custo|costo|valor|"
    r"comparisons|swaps|makespan|distance|coverage|fitness|bytes|count|perf(ormance)?|result|cpu|"
    rf"par ?\d*|{MEMORY}|{TIME}"
)
CENTRE = ("median", "p50", "mean", "average", "avg", "medio", "media", "total", "real")
"""Of several times, these mark the main one."""
SPREAD = (
    r"std(dev|ev|err)?|sd|dev(iation)?|var(iance)?|err(or)?|(ci|ic)\d*|cv|min(imum)?|max(imum)?|best|"
    r"worst|p(?!50$)\d+|q\d|mad"
)
STATISTIC = "|".join([*CENTRE, SPREAD, "sum|peak"])
PHASE = (
    r"wall|user|sys(tem)?|elapsed|(de)?compress\w*|(de)?comp|(en|de)cod\w+|enc|dec|train\w*|"
    r"test\w*|fit|predict\w*|build|query|read|write|insert\w*|delete|search|pars\w+|solv\w+|"
    r"pre ?process\w*|setup|init|load|run|exec\w*|compil\w+|create|fill|alloc\w*|copy|"
    r"transfer|comm(unication)?|comput\w+|io|forward|backward|prefill|inference|remove|append|"
    r"lookup|update|get|put|sign|verify|keygen|(en|de)crypt\w*|(short|long|fast|slow)est|first|last"
)
PREPARATION = r"start ?up|start|boot|warm ?up|cold|setup|init|load(ing)?|build|compil\w+|overhead"
"""Beside another time, one that is spent on these is not the one by which runs are ranked."""
DERIVED = r"speed ?up|ratio|diff(erence)?|gain|improvement|efficiency|(.+ )?vs .+"
PROPERTY = (
    r"opt(imum|imal|imo)?|otimo|(best )?known|bk[sv]|lb|ub|(lower |upper )?bound|density|capacity|"
    rf"year|id|index|features?|{SIZE}"
)
STATUS = r"(run)?status|state|outcome|verdict|termination|reason"
EXIT_CODE = r"(exit|return|ret|error|status) ?code|exit ?(status|value)|exit|rc|retval"
METHOD = (
    r"\w*sort|[bd]fs|dijkstra|astar|greedy|naive|brute(force)?|baseline|ours?|serial|seq(uential)?|"
    r"parallel|(open)?mp|omp|mpi|cuda|[cg]pu|simd|native|exact|heuristic|genetic|annealing|tabu|dp|"
    r"dynamic|recursive|iterative|z3|cvc\d|\w+sat|cadical|gurobi|cplex|scip|cbc|highs|gcc|clang|"
    r"python|java|rust|cpp|julia|go|svm|knn|[cr]nn|mlp|lstm|"
    r"xgb(oost)?|forest|\w+net\d*|zstd|lz4|gzip|old|new|"
    r"bubble|insertion|selection|merge|quick|heap|radix|strassen|prim|kruskal|christofides|bnb|"
    r"ga|sa|aco|pso|ils|vns|a?lns|grasp|nsga\w*|numpy|pandas|(py)?torch|duckdb|sqlite|postgres\w*"
)
"""Words in the names of algorithms."""
INPUT = (
    r"random|(un|re)?sorted|reversed?|ascending|descending|uniform|small|medium|large|sparse|dense|"
    r"easy|hard|mnist|cifar\d*|iris|sphere|rastrigin|rosenbrock|ackley|(zdt|dtlz|wfg)\d|"
    r"(test|case|inst\w*|graph|query|data\w*)\d*"
)
"""Words in the names of instances."""
METRIC = r"indicator|metric|measure|quantity|stat(istic)?"
CIRCUMSTANCE = (
    r"date|datetime|timestamp|(start|end) ?time|host(name)?|node|pid|job ?id|uuid|comments?|"
    r"notes?|remarks?"
)
FLAGS = {
    "timeout": r"timed? ?out( reached)?",
    "memout": r"mem(ory)? ?out|oom|out memory",
    "crash": r"crash(ed)?|error",
    "wrong": r"wrong|incorrect",
    "correct": r"correct|valid",
    "verified": r"verified|validated",
    "failed": r"failed",
    "solved": r"solved|success(ful)?|succeeded|passed|ok|finished|completed|converged|"
    r"found|coverage|status",
}
"""The role that a column of true and false has by its name."""
_FILLER = r"names?|id|label|is|num|numbers?|no|nr|of|de|in|the|per|used|usage"
_NO_DURATION = r"limit|stamp|date|start|end|cycles|ticks|complexity"
_ACCENT = re.compile(r"(?<=[A-Za-z])[\u0300-\u036f]+")
_SHORT_UNITS = ("s", "h", "min")
_MEASURED = (QUANTITY, STATISTIC, PHASE, DERIVED, PROPERTY, _FILLER)


@lru_cache(2**16)
def words_of(header: str) -> tuple[str, ...]:
    """Return the words in any case style, without accents and without a unit at the end."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFD", split_unit(header[:200])[0]))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", plain))
    return tuple(re.findall(r"[^\W_]+", spaced.lower()))


@lru_cache(2**16)
def _spellings(header: str) -> set[str]:
    """Return the header's words but for fillers such as `name`, with spaces and without."""
    words = words_of(header)
    telling = [word for word in words if not _matcher(_FILLER)(word)] or words[:1]
    return {" ".join(telling), "".join(telling)}


@cache
def _matcher(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern).fullmatch


@lru_cache(2**16)
def says(header: str, *patterns: str) -> bool:
    """Whether the header is one of these words, but for fillers such as `name`."""
    return any(any(map(_matcher(pattern), _spellings(header))) for pattern in patterns)


@lru_cache(2**16)
def mentions(header: str, *patterns: str) -> bool:
    """Whether the header says one of these words, or has one among its own."""
    texts = {*words_of(header), *_spellings(header)}
    return any(any(map(_matcher(pattern), texts)) for pattern in patterns)


def names_a_key(header: str) -> bool:
    return mentions(header, ALGORITHM, ALGORITHM_TOO, INSTANCE, INSTANCE_TOO, EITHER, SIZE, OPTION)


def names_a_part(header: str) -> bool:
    return says(header, INSTANCE_PART, ALGORITHM_PART)


@lru_cache(2**16)
def names_a_quantity(header: str) -> bool:
    """Whether the header, whole or word by word, says what is measured or counted."""
    is_whole = time_unit(header) == header or says(header, *_MEASURED)
    return has_only_measured_words(header) or is_whole or vocabulary.is_marked(header)


def has_only_measured_words(header: str) -> bool:
    """Whether every word is about what is measured or counted, and none can name an algorithm."""
    words = words_of(header)
    return bool(words) and all(says(word, *_MEASURED) or is_time_unit(word) for word in words)


def is_limit(header: str, varies: bool) -> bool:
    if vocabulary.key(header) in vocabulary.CUTOFF:
        return True
    return not varies and mentions(header, "limit|cutoff")


def rate_in(header: str) -> str | None:
    found = re.search(r"(?i)(/|per[ _]?)[mnu]?s(ec(ond)?)?\b", header)
    return found[0] if found else None


@lru_cache(2**16)
def time_unit(header: str) -> str | None:
    """Return a time's unit wherever it stands, as in `time_ms_mean`. `MB/s` has none."""
    if not mentions(header, TIME) and rate_in(header):
        return None
    inner = (word for word in re.findall(r"[^\W\d_]+", header) if word.lower() not in _SHORT_UNITS)
    if not mentions(header, TIME):  # `US$` and `MS-GVNS` have no unit
        inner = (word for word in inner if not word.isupper())
    bracketed = re.findall(r"[(\[](\w+)[)\]]", header)
    alone = header if header.lower() not in ("min", "h") else ""
    return next(
        filter(is_time_unit, [alone, split_unit(header)[1] or "", *bracketed, *inner]), None
    )


def unknown_unit(header: str) -> str | None:
    """Return a word in brackets after a time, which is no unit and names no clock."""
    found = re.search(r"[(\[\uff08]([^\W\d_]+)\.?[)\]\uff09]$", header)
    if not found or says(found[1], *CENTRE, PHASE, QUANTITY, "clock|min|max|best"):
        return None
    return found[1]


def names_a_time(header: str) -> bool:
    if mentions(header, DERIVED) or "%" in header or header[:2] in vocabulary.DIRECTIONS:
        return False
    timed = mentions(header, TIME) or time_unit(header) is not None
    return timed and not any(re.fullmatch(_NO_DURATION, word) for word in words_of(header))
