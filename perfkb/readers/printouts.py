"""What tools print for people. Its numbers are rounded and its columns vary, so the tool's own export is asked for."""

import re

from perfkb.errors import PerfkbError
from perfkb.readers.markup import root_tag, start_of
from perfkb.readers.source import Source

_PRINTOUTS = {
    rb"^Benchmark {2,}Time {2,}CPU +Iterations": ("Google Benchmark", "--benchmark_out=FILE.json"),
    rb"^  Time \((mean .{1,2} .{1,2}|abs .{1,3})\): |^\| Command \| Mean \[": ("hyperfine", "--export-json FILE"),
    rb"^Name \(time in \w+\) {2,}": ("pytest-benchmark", "--benchmark-json FILE"),
    rb"\ABENCHMARK INFORMATION\r?$": ("BenchExec", "its files *.results.*.xml.bz2"),
}


def refuse_unreadable(source: Source) -> None:
    """Names what a file is, where reading it as a table would fail obscurely or give nonsense."""
    for pattern, (tool, way) in _PRINTOUTS.items():
        if re.search(pattern, start_of(source.head), re.MULTILINE):
            raise PerfkbError(f"this is the summary that {tool} prints", hint=f"The runs are in {way}.")
    if (tag := root_tag(source.head)) and re.match(rb"<([?!]|[\w:.-]+(>\s*<|\s+[\w:]+=))", start_of(source.head)):
        hint = "A variability model is added with: perfkb space add" if tag == "vm" else ""
        raise PerfkbError(f"this is a document <{tag}>, but neither BenchExec's nor SPL Conqueror's results", hint=hint)
