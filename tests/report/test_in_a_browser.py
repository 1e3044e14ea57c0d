"""Clicks through reports in headless Chromium."""

import pytest

playwright = pytest.importorskip("playwright.sync_api")

QUIET = "gpu quic background-networking component-update sync"
PHONE = {"width": 375, "height": 700}
LAPTOP = {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium")
    with playwright.sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET.split())]
        yield driver.chromium.launch(executable_path=path, args=flags)


@pytest.fixture(scope="module")
def tab(browser):
    """One page for all tests, and its errors, dialogs and requests to the network."""
    page = browser.new_page(offline=True)
    page.set_default_timeout(120_000)
    faults = []

    def on_console(message):
        if message.type == "error":
            faults.append(message.text)

    def on_dialog(dialog):
        faults.append(dialog.message)
        dialog.dismiss()

    def on_request(request):
        if not request.url.startswith(("file:", "blob:")):
            faults.append(request.url)

    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", on_console)
    page.on("dialog", on_dialog)
    page.on("request", on_request)
    yield page, faults
    page.close()


@pytest.fixture
def visit(tab, reported):
    """Opens a dataset's report, and waits for its charts. Any fault fails the test."""
    page, faults = tab
    faults.clear()

    def visit(dataset, size, clauses=""):
        _, file = reported(dataset, clauses)
        page.set_viewport_size(size)
        page.goto(file.as_uri())
        return settled(page)

    yield visit
    assert faults == []


def settled(page):
    page.locator("figure:not([aria-busy=false])").first.wait_for(state="detached")
    return page


def test_clicking_through_a_competition(visit, solver_times):
    page = visit("solvers", LAPTOP)
    assert page.locator("#findings li").first.inner_text().startswith("kissat404 ranks first of 7")
    sections = [
        "Cactus plot",
        "Ranking",
        "Families",
        "Portfolios",
        "Contributions",
        "Any two algorithms",
        "Data",
    ]
    assert set(sections) <= set(page.locator("nav a").all_inner_texts())
    assert page.locator("section:not(#findings):not(:has(.query))").count() == 0

    page.get_by_role("button", name="Performance profile").click()
    assert "factor of the best" in settled(page).locator("#cactus-plot svg").text_content()

    page.locator("nav").get_by_text("Ranking").click()
    table = page.locator("#ranking .table").first
    table.get_by_role("button", name="solved").click()
    solved = sorted(len(times) for times in solver_times.values())
    assert table.locator("td:nth-child(4)").all_inner_texts() == [str(count) for count in solved]
    table.get_by_role("button", name="algorithm").click(click_count=2)
    table.get_by_label("Filter rows").fill("GLUC")
    visible = table.locator("tr:visible td:nth-child(2)")
    assert visible.all_inner_texts() == ["glucose42", "glucose3"]
    assert table.locator("output").inner_text() == "2 of 7 rows"

    pair = page.locator("#any-two-algorithms")
    pair.get_by_label("Vertical").select_option(label="maplechrono")
    settled(page)
    only = len(solver_times["kissat404"].keys() - solver_times["maplechrono"])
    assert pair.locator(".query").inner_text() == "compare('kissat404', 'maplechrono') from solvers"
    assert f"kissat404 {only}, maplechrono" in pair.locator("figcaption").inner_text()
    assert pair.locator(".mark-symbol.role-mark path").count() == 42
    with page.expect_download() as saved:
        pair.get_by_text("Save as SVG").click()
    picture = saved.value.path().read_text("utf-8")
    assert "maplechrono: time (s)" in picture and "solvers, par2, cutoff 2 s" in picture


def test_odd_names_stay_text_and_fit_a_phone(visit, names):
    page = visit("odd", PHONE)
    ranking = page.locator("#ranking .table").first
    assert ranking.locator("td:nth-child(2)").all_inner_texts() == names
    assert set(names) <= set(page.locator("#cactus-plot svg text").all_text_contents())
    pair = page.locator("#any-two-algorithms")
    pair.get_by_label("Vertical").select_option(label=names[2])
    settled(page)
    assert f"{names[2]}: time (s)" in pair.locator("svg").text_content()
    pair.locator(".mark-symbol.role-mark path").first.hover()
    assert names[0] in page.locator("#vg-tooltip-element").inner_text()
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_report_on_configurations(visit):
    page = visit("tool", PHONE, "where revision != 2")
    sections = page.locator("nav a").all_inner_texts()
    assert sections[:5] == ["Model", "Influences", "Fit", "Best configuration", "Changes"]
    page.locator("#changes").get_by_role("button", name="Changes", exact=True).click()
    assert "cache in 3" in settled(page).locator("#changes svg").text_content()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
