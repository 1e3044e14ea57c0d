"""Refuses what tools print for people, since its numbers are rounded and its columns vary."""

import re
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.readers.logs.mip_dialects import DIALECTS
from perfkb.readers.logs.pattern_hints import hint_for_log, hint_for_test_run
from perfkb.readers.markup import root_tag, start_of
from perfkb.readers.source import Source


class _Printout(NamedTuple):
    """A `pattern` in what a `tool` prints, and the `export` to import instead."""

    tool: str
    pattern: bytes
    export: str


_PRINTOUTS = (
    _Printout(
        "Google Benchmark",
        rb"^Benchmark {2,}Time {2,}CPU +Iterations",
        "what --benchmark_out=FILE writes",
    ),
    _Printout(
        "hyperfine",
        rb"^  Time \((mean|abs) .{1,5}\): |^\| Command \| Mean \[",
        "what --export-json writes",
    ),
    _Printout("pytest-benchmark", rb"^Name \(time in \w+\) {2,}", "what --benchmark-json writes"),
    _Printout(
        "JMH",
        rb"^# JMH version: |^Benchmark {2,}(\(\w+\) +)*Mode +(Cnt|Samples) +Score",
        "what -rf json writes",
    ),
    _Printout(
        "benchstat", rb"^name {2,}(old )?time/op|\x82 +sec/op +(\xe2|vs)", "go test's output"
    ),
    _Printout("pyperf", rb"^(\S+: )?Mean \+- std dev: ", "what -o FILE.json writes"),
    _Printout("BenchExec", rb"\ABENCHMARK INFORMATION\r?$", "its files *.results.*.xml.bz2"),
)
_LOG = (
    rb"^\[runlim\] |^(This is )?runsolver version |^WCTIME=|^\tCommand being timed: "
    rb"|maxresident\)k\r?$|^s (SATISFIABLE|UNSATISFIABLE|UNKNOWN|OPTIMUM FOUND)\r?$"
    rb"|\A(c( .*)?\r?\n){5}"
)
_LATE_JSON = rb'\n\{\s*"(context|results|machine_info)": [\[{]\r?\n'
_FROM_R = """For irace's log, write its two tables in R, and import them together:
  load("irace.Rdata")
  write.csv(iraceResults$experiments, "experiments.csv")
  write.csv(iraceResults$allConfigurations, "configurations.csv", row.names = FALSE)"""
_XML = rb"<([?!]|[\w:.-]+(>\s*<|\s+[\w:]+=))"
"""More than a first cell such as `<name>`."""


def refuse_unreadable(source: Source) -> None:
    """Say what a file is, where reading it as a table would fail obscurely or give nonsense."""
    start = start_of(source.head)
    for printout in _PRINTOUTS:
        if re.search(printout.pattern, start, re.MULTILINE):
            hint = f"Import {printout.export} instead."
            raise PerfkbError(f"this is the summary that {printout.tool} prints", hint=hint)
    if re.search(rb"^@01 \S+ =+\r?$", start, re.MULTILINE):
        hint = hint_for_test_run(source.path)
        raise PerfkbError("this is the log of a SCIP test run, not a table", hint=hint)
    signs = (sign.encode() for dialect in DIALECTS.values() for sign in dialect.signs)
    if re.search(_LOG, start, re.MULTILINE) or any(sign in b"\n" + start for sign in signs):
        raise PerfkbError("this is the log of one run, not a table", hint=hint_for_log(source.path))
    if source.head.startswith(b"SQLite format 3\0"):
        hint = "Export a table, as `optuna trials -f json` and `mlflow experiments csv` do."
        raise PerfkbError("this is an SQLite database", hint=hint)
    if re.match(rb"RD[ABX][23]\n", source.head):
        raise PerfkbError("this is a workspace of R", hint=_FROM_R)
    if re.search(_LATE_JSON, source.head):
        line = source.head.count(b"\n", 0, source.head.index(b"\n{")) + 2
        message = f"other text comes before the JSON that starts on line {line}"
        raise PerfkbError(message, hint="Remove that text.")
    tag = root_tag(source.head)
    if tag and re.match(_XML, start):
        message = f"this is a document <{tag}>, but neither BenchExec's nor SPL Conqueror's results"
        hint = "A variability model is added with: perfkb space add" if tag == "vm" else ""
        raise PerfkbError(message, hint=hint)
