"""What tools print for people. Its numbers are rounded and its columns vary, so the tool's own export is asked for."""

import re

from perfkb.errors import PerfkbError
from perfkb.readers.markup import root_tag, start_of
from perfkb.readers.source import Source

_PRINTOUTS = {
    rb"^Benchmark {2,}Time {2,}CPU +Iterations": (
        "Google Benchmark",
        "what --benchmark_out=FILE writes",
    ),
    rb"^  Time \((mean|abs) .{1,5}\): |^\| Command \| Mean \[": (
        "hyperfine",
        "what --export-json writes",
    ),
    rb"^Name \(time in \w+\) {2,}": ("pytest-benchmark", "what --benchmark-json writes"),
    rb"\ABENCHMARK INFORMATION\r?$": ("BenchExec", "its files *.results.*.xml.bz2"),
}


def refuse_unreadable(source: Source) -> None:
    """Names what a file is, where reading it as a table would fail obscurely or give nonsense."""
    for pattern, (tool, way) in _PRINTOUTS.items():
        if re.search(pattern, start_of(source.head), re.MULTILINE):
            raise PerfkbError(
                f"this is the summary that {tool} prints", hint=f"Import {way} instead."
            )
    if re.search(rb'\n\{\s*"(context|results|machine_info)": [\[{]\r?\n', source.head):
        line = source.head.count(b"\n", 0, source.head.index(b"\n{")) + 2
        raise PerfkbError(
            f"other text comes before the JSON that starts on line {line}", hint="Remove that text."
        )
    if (tag := root_tag(source.head)) and re.match(
        rb"<([?!]|[\w:.-]+(>\s*<|\s+[\w:]+=))", start_of(source.head)
    ):
        hint = "A variability model is added with: perfkb space add" if tag == "vm" else ""
        raise PerfkbError(
            f"this is a document <{tag}>, but neither BenchExec's nor SPL Conqueror's results",
            hint=hint,
        )
