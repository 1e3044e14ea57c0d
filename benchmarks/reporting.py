"""What a report costs to write and to use, at the size of SAT 2022's anniversary track.

python benchmarks/reporting.py

The browser's part needs Playwright and a `chromium` on the PATH.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from processes import PERFKB, cost, generate_runs, print_table

SIZES = ((42, 400), (28, 5355), (60, 5355))
QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")
IMPORT = "import runs.csv --as d --cutoff 5000 --attributes instances.csv"


def browser_costs(browser: Browser, file: Path) -> Iterator[float]:
    """CPU seconds of the page's main thread: to draw all charts, to pick a pair, and to sort."""
    page = browser.new_page(offline=True)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    steps: list[Callable[[], object]] = [
        lambda: page.goto(file.as_uri()),
        lambda: page.get_by_label("Vertical").select_option(index=5),
        lambda: page.locator("#ranking th").first.dispatch_event("click"),
    ]
    before = 0.0
    for step in steps:
        step()
        drawing = page.locator("figure:not([aria-busy=false])").first
        drawing.wait_for(state="detached", timeout=300_000)
        metrics = session.send("Performance.getMetrics")["metrics"]
        (now,) = (each["value"] for each in metrics if each["name"] == "TaskDuration")
        yield now - before
        before = now
    page.close()


def main() -> None:
    rows: list[list[object]] = []
    with sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET)]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        for algorithms, instances in SIZES:
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                generate_runs(folder, algorithms, instances)
                cost(folder, PERFKB, *IMPORT.split())
                rank = cost(folder, PERFKB, "query", "rank", repeat=3).cpu
                plot = cost(folder, PERFKB, "query", "rank", "--plot", "cactus.pdf").cpu
                report = cost(folder, PERFKB, "report", "d").cpu
                size = (folder / "report.html").stat().st_size / 1e6
                seconds = [f"{each:.2f}" for each in browser_costs(browser, folder / "report.html")]
            costs = [f"{each:.1f} ({each / rank:.0f} x)" for each in (plot, report)]
            shape = f"{algorithms} x {instances:,}"
            rows.append([shape, f"{rank:.2f}", *costs, f"{size:.1f}", *seconds])
    header = [
        "Algorithms x instances",
        "`rank`",
        "`--plot`",
        "`report`",
        "MB",
        "Page: all charts",
        "Pick",
        "Sort",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main()
