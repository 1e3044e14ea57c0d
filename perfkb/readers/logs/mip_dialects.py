"""The lines that matter in the logs of Gurobi, CPLEX, SCIP, CBC and HiGHS."""

from typing import NamedTuple


class Dialect(NamedTuple):
    """A log that holds one of the `signs` is this solver's. `start` comes once for each solve.

    Each of the `lines` is an expression for the start of a line, in which `{name}` is a number.
    Along the way these are `at` for the clock, `incumbent`, and `dual` for the bound. The summary
    has `status`, `time`, `primal` and `bound`, and the settings have `limit`. A name with `lp_`
    before it counts only if no line shows that the model is `integral`.
    """

    signs: tuple[str, ...]
    start: str
    lines: tuple[str, ...]


_GUROBI = Dialect(
    signs=("\nGurobi Optimizer version", "\nOptimize a model with "),
    start="\nOptimize a model with ",
    lines=(
        r"(?:Set|Changed value of) parameter TimeLimit to (?:value )?{limit}",
        r"(?:Found heuristic solution:|Loaded (?:user )?MIP start .*?with) objective {incumbent}",
        r"(?:Presolve time:|Elapsed time for NoRel heuristic:) {at}s",
        r"[H*] *\d.* {incumbent} +(?:{dual}|-) +(?:\S+%|-) +\S+ +{at}s$",
        r" *\d+ +\d+ .* (?:\S+%|-) +\S+ +{at}s$",
        r"Explored \d+ nodes .* {time} seconds",
        r"(?P<integral>Variable types: .* [1-9]\d* integer|.*Current Node)",
        r"(?:Solved|Stopped|Barrier solved model) in \d.* {lp_time} seconds",
        r"(?P<status>Optimal solution found|[\w ]+ limit reached|Solve interrupted"
        r"|Model is [a-z ]+|(?:Infeasible|Unbounded)[a-z ]* model|Sub-optimal|Out of memory)",
        r"Best objective (?:{primal}|-), best bound (?:{bound}|-)",
        r"(?P<lp_status>Optimal) objective +{lp_primal}",
    ),
)
_CPLEX = Dialect(
    signs=("CPLEX(R) Interactive", "\nCPXPARAM_", "\nMIP emphasis: ", "Total (root+branch&cut)"),
    start="\nWelcome to IBM",
    lines=(
        r"(?:CPXPARAM_TimeLimit|.*New value for time limit in seconds:) +{limit}",
        r"Found incumbent of value {incumbent} after {at} sec",
        r"MIP start .* defined initial solution with objective {incumbent}",
        r"\* *\d+\+ *\d+ +{incumbent}(?: +{dual}(?= .*%))?",
        r"\* *\d+ +\d+ +integral +\d+ +{incumbent}(?: +{dual}(?= +\d+ ))?",
        r" *\d+ +\d+ .*\d +{dual} +\d+ +[\d.]+%",
        r"Elapsed (?:real )?time = +{at} sec",
        r"Total \(root\+branch&cut\) = +{total} sec",
        r"(?:CPLEX> )*MIP - (?P<status>[^:\n]+)(?:: +Objective = +{primal})?",
        r"CPLEX Error +1001: (?P<status>Out of memory)",
        r"(?P<integral>MIP emphasis|Reduced MIP|Total \(root)",
        r"(?:\w+ simplex|Barrier) - (?P<lp_status>[^:\n]+)(?:: +Objective = +{lp_primal})?",
        r"Current MIP best bound = +{bound}",
        r"Solution time = +(?:{time} sec.* Nodes|{lp_time} sec)",
    ),
)
_SCIP = Dialect(
    signs=("\nSCIP version ", "\nSCIP Status ", "| primalbound "),
    start="\nSolving Time (sec)",
    lines=(
        r"limits/time = {limit}",
        r"feasible solution found by .* after {at} seconds, objective value {incumbent}",
        r". *{at}(?P<unit>[smhdy])\|.*\| *(?:{dual}|--|cutoff) *\| *(?:{incumbent}|\S+\*|--) *\|"
        r" *(?:\S+%|Inf|Large)",
        r"SCIP Status +: .*?\[(?P<status>[^]\n]+)\]",
        r"Solving Time \(sec\) : {time}",
        r"Primal Bound +: {primal} \([1-9]",
        r"Dual Bound +: {bound}",
    ),
)
_CBC = Dialect(
    signs=("Welcome to the CBC MILP Solver", "\nCbc00"),
    start="Welcome to the CBC MILP Solver",
    lines=(
        r"seconds was changed from \S+ to {limit}",
        r"Option for timeMode changed from cpu to (?P<elapsed>elapsed)",
        r"(?P<negates>Coin0009I Switching back to max|command line .* -?max(?:imi[sz]e)? )",
        r"Cbc00(?:04|12|16)I Integer solution of {incumbent} .*\({at} seconds",
        r"Cbc0010I .* {incumbent} best solution, best possible {dual} \({at} seconds",
        r"Cbc000[15]I .* best objective {incumbent}.*\({at} seconds",
        r"(?:Result - |(?=Problem is (?:infeas|unbounded)|Pre-processing says|Optimal objective))"
        r"(?P<status>[A-Za-z(), -]+)",
        r"(?:Objective value:|Optimal objective) +{primal}",
        r"(?:Lower|Upper) bound: +{bound}",
        r"(?:Total time|Time) \(CPU seconds\): +{cpu}",
        r"(?:Total time.*|Time )\(Wallclock seconds\): +{wall}",
    ),
)
_HIGHS = Dialect(
    signs=("\nRunning HiGHS ", "\nSolving report\n", "| BestBound "),
    start="\nSolving report\n",
    lines=(
        r"Set option time_limit to \"?{limit}",
        r" . +\S+ +\S+ +\S+ +[\d.]+% +(?:{dual}|-?inf) +(?:{incumbent}|-?inf) .* {at}s$",
        r"(?:  Status|Model +status +:) +(?P<status>.+)",
        r"(?:  Primal bound|Objective value +:) +{primal}",
        r"  Dual bound +{bound}",
        r"(?:  Timing|HiGHS run time +:) +{time}",
    ),
)
DIALECTS = {"Gurobi": _GUROBI, "CPLEX": _CPLEX, "SCIP": _SCIP, "CBC": _CBC, "HiGHS": _HIGHS}
