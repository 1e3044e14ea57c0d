"""Uses reports in headless Chromium, with the mouse and with real key presses.

Drawing is slow, so each report is loaded once, and its tests follow each other.
"""

import pytest

playwright = pytest.importorskip("playwright.sync_api")

QUIET = "gpu quic background-networking component-update sync"
PHONE = {"width": 390, "height": 700}
LAPTOP = {"width": 1280, "height": 800}
START_AFRESH = """() => {
    for (const input of document.querySelectorAll("[type=search]")) {
        input.value = "";
        input.dispatchEvent(new Event("input"));
    }
    while (document.querySelector(".chips button")) document.querySelector(".chips button").click();
    scrollTo(0, 0);
}"""
IS_IN_VIEW = """(node) => {
    const { left, top, right, bottom } = node.getBoundingClientRect();
    const isOnTop = node.contains(document.elementFromPoint(left + 4, Math.max(top, 0) + 4));
    return isOnTop && left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
}"""


@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium")
    with playwright.sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET.split())]
        yield driver.chromium.launch(executable_path=path, args=flags)


@pytest.fixture(scope="module")
def tab(browser):
    """One page for all tests, and its errors, warnings, dialogs and requests to the network."""
    page = browser.new_page(offline=True)
    page.set_default_timeout(30_000)
    faults = []

    def on_console(message):
        if message.type in ("error", "warning"):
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
        address = reported(dataset, clauses)[1].as_uri()
        if page.url.partition("#")[0] == address:
            page.evaluate(START_AFRESH)
        else:
            page.goto("about:blank")
        page.set_viewport_size(size)
        if page.url == "about:blank":
            page.goto(address)
        return settled(page)

    yield visit
    assert faults == []


def settled(page):
    page.locator("figure:not([aria-busy=false])").first.wait_for(state="detached")
    return page


def find(page, text):
    page.locator("#choice input").focus()
    page.keyboard.type(text)
    page.keyboard.press("Enter")
    return page.locator("#choice output")


def test_odd_names_stay_text_and_fit_a_phone(visit, names):
    page = visit("odd", PHONE)
    ranking = page.locator("#ranking .table").first
    assert ranking.locator("td:nth-child(2)").all_inner_texts() == names
    assert set(names) <= set(page.locator("#cactus-plot svg text").all_text_contents())
    pair = page.locator("#any-two-algorithms")
    pair.get_by_label("Vertical").select_option(label=names[2])
    settled(page)
    assert f"{names[2]}: time (s)" in pair.locator("svg").text_content()
    pair.locator(".mark-symbol.role-mark path").last.hover()
    tip = page.locator("#vg-tooltip-element").inner_text()
    assert f"{names[0]}: 1234591" in tip and f"{names[2]}: 1234593" in tip
    first = pair.locator("tbody tr").first.locator("td").all_inner_texts()
    assert first[1:] == ["1234561", "1234563", names[0]]
    chips = page.locator(".chips button")
    assert chips.all_inner_texts() == [names[0], names[2]]
    assert all(chip.evaluate(IS_IN_VIEW) for chip in chips.all())
    dimmed = page.locator("#ranks .mark-text.role-mark text[opacity='0.45']")
    assert set(dimmed.all_text_contents()) == set(names) - {names[0], names[2]}
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_menu_passes_over_the_other_ones_algorithm(visit):
    pair = visit("field", LAPTOP).locator("#any-two-algorithms")
    pair.get_by_role("button", name="Swap").press("Enter")
    pair.get_by_label("Vertical").focus()
    pair.page.keyboard.press("ArrowDown")
    assert pair.locator("option:checked").all_inner_texts() == ["s01", "s02"]
    settled(pair.page)
    assert pair.locator(".query").inner_text() == "compare('s01', 's02') from field"
    assert pair.locator(".mark-symbol.role-mark path").count() == 12
    with pair.page.expect_download() as saved:
        pair.get_by_text("Save as SVG").press("Enter")
    picture = saved.value.path().read_text("utf-8")
    assert "s02: time (s)" in picture and "field, par2, cutoff 100 s" in picture


def test_going_back_with_the_tab_key_never_hides_the_focus_behind_the_bar(visit):
    page = visit("field", LAPTOP)
    page.get_by_label("Horizontal").focus()
    below_the_bar = """() => document.activeElement.getBoundingClientRect().top
        - document.querySelector("#bar").getBoundingClientRect().bottom"""
    for _ in range(30):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(below_the_bar) >= 0, page.evaluate("document.activeElement.outerHTML")
    # Nor does the page move under a reader who types into the bar.
    scrolled = page.evaluate("scrollY")
    assert find(page, "nobody").inner_text() == "No names match."
    assert page.evaluate("scrollY") == scrolled
    page.locator("#choice input").clear()


def test_sections_and_tables(visit):
    page = visit("field", LAPTOP)
    assert page.locator("#findings li").first.inner_text().startswith("s00 ranks first of 30")
    assert page.locator("section:not(#findings):not(:has(.query))").count() == 0
    page.locator("nav").get_by_text("Contributions").click()
    assert page.locator("#contributions h2").evaluate(IS_IN_VIEW)
    table = page.locator("#contributions .table")
    table.get_by_role("button", name="algorithm").click(click_count=2)
    table.get_by_label("Filter rows").press_sequentially("S1")
    visible = table.locator("tr:visible .pinned:is(td)").all_inner_texts()
    assert visible == [f"s{number}" for number in range(19, 9, -1)]
    assert table.locator("output").inner_text() == "10 of 30 rows"


def legend(page):
    return page.locator("#cactus-plot .role-legend-label text").all_text_contents()


def test_filtering_the_ranking_chooses_for_the_whole_page_and_survives_back(visit):
    page = visit("field", LAPTOP)
    assert not any("s20" in entry for entry in legend(page))
    page.locator(".ranking input").fill("s20")
    settled(page)
    assert legend(page) == ["virtual best of 30 (10)", "s00 (10)", "s20 (10)", "28 others"]
    card = page.locator("#families .standings").inner_text()
    assert "Best family: mine (rank 1, 2 of 2 solved)" in card
    assert "Worst families: theirs (rank 30, 2 of 2 solved)" in card
    assert "even" not in card and "hard" not in card
    assert "mine (rank 1" in page.locator("#ranking .standings").inner_text()
    heatmap = page.locator(".heatmap")
    assert heatmap.locator("th").all_text_contents()[2:4] == ["s20", "s00"]
    assert heatmap.locator("th").count() == 32
    assert heatmap.locator("td.chosen").all_inner_texts() == ["21", "1", "", "1", "30"]
    assert page.locator("#contributions tr.chosen .pinned").inner_text() == "s20"
    assert "compare('s20', 's00')" in page.locator("#any-two-algorithms .query").inner_text()

    assert "Rank 8 of 30" in find(page, "S07").inner_text()
    page.locator("nav").get_by_text("Families").click()
    page.goto("about:blank")
    page.go_back()
    assert page.locator(".ranking input").input_value() == "s20"
    assert page.locator(".ranking tbody tr:visible").count() == 1
    assert legend(settled(page))[2:] == ["s20 (10)", "s07 (10)", "27 others"]

    for name in ("s20", "s07"):
        page.locator(".chips").get_by_text(name).click()
    columns = heatmap.locator("th").all_text_contents()[2:]
    assert columns == page.locator(".ranking td.pinned").all_text_contents()
    assert legend(settled(page))[-1] == "20 others"

    page.locator("#families").get_by_role("button", name="Winners").click()
    rows = page.locator("#families tbody tr:visible")
    winners = dict(row.split("\t")[0:3:2] for row in rows.all_inner_texts())
    assert winners == {
        "plain": "s00",
        "even": "(30 tie)",
        "hard": "(none)",
        "mine": "s20",
        "theirs": "s00",
    }
    page.locator("#families").get_by_role("button", name="Scores").click()
    assert rows.filter(has_text="mine").locator(".best").all_inner_texts() == ["0.100"]


def test_a_curve_is_named_between_its_points_and_each_picture_has_its_own_file(visit, commits):
    page = visit("field", LAPTOP)
    figure = page.locator("#cactus-plot figure")
    figure.scroll_into_view_if_needed()
    # The virtual best lies lowest and on top, so it is the last line. This is off any point.
    x, y = figure.locator(".mark-line path").last.evaluate(
        """path => {
            const point = path.getPointAtLength(path.getTotalLength() * 0.83);
            const { x, y } = point.matrixTransform(path.getScreenCTM());
            return [x, y];
        }"""
    )
    page.mouse.move(x, y + 3)
    assert figure.locator(".tip").inner_text() == "virtual best of 30"

    files = []
    for title in ("Cactus plot", "Performance profile"):
        figure.get_by_role("button", name=title).click()
        with page.expect_download() as saved:
            figure.get_by_text("Save as SVG").click()
        files.append(saved.value.suggested_filename)
    assert files == ["field-cactus-plot.svg", "field-performance-profile.svg"]

    pair = page.locator("#any-two-algorithms")
    pair.get_by_label("Vertical").select_option(label="s20")
    pair.get_by_label("Filter instances").fill("mine")
    furthest = pair.locator("tbody tr").first.locator("td")
    assert furthest.all_inner_texts() == ["i6.cnf", "1.75", "0.1", "s20", "mine"]
    pair.locator("th button").last.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    assert pair.locator("tr.chosen .pinned").inner_text() == "i0.cnf"
    assert settled(page).locator("#any-two-algorithms .marked_marks path").count() == 1
    pair.get_by_label("Filter instances").fill(commits[3])
    assert pair.locator("tbody .pinned").all_inner_texts() == ["i3.cnf"]


CUT_NUMBERS = """async (scroller) => {
    const faults = [];
    for (const left of [0, 37, 110, 9999]) {
        scroller.scrollLeft = left;
        await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
        const frame = scroller.getBoundingClientRect();
        const row = scroller.querySelector("tbody tr");
        const name = row.querySelector(".pinned").getBoundingClientRect();
        if (name.left < frame.left) faults.push(`the name is gone at ${left}`);
        for (const cell of row.querySelectorAll(".pinned ~ .number")) {
            const text = new Range();
            text.selectNodeContents(cell);
            const box = text.getBoundingClientRect();
            const isCut = [name.right, frame.right].some((x) => box.left < x && x < box.right);
            const shows = getComputedStyle(cell).color !== "rgba(0, 0, 0, 0)";
            if (isCut && shows) faults.push(`${cell.textContent} is cut at ${left}`);
        }
    }
    return scroller.scrollLeft ? faults : ["it does not scroll"];
}"""


def test_tables_on_a_phone_say_that_they_scroll_and_cut_no_number(visit):
    page = visit("field", PHONE)
    for title in ("Ranks", "Scores"):
        page.locator("#families").get_by_role("button", name=title).click()
        assert page.locator("#families .scroll:visible").evaluate(CUT_NUMBERS) == []
        assert "more columns" in page.locator("#families .hint:visible").inner_text()
    assert "rows" in page.locator(".ranking .hint").inner_text()


def test_a_report_on_configurations_fits_a_phone(visit):
    page = visit("tool", PHONE, "where revision != 2")
    sections = page.locator("nav a").all_inner_texts()
    assert sections[:2] == ["What the options do", "Best configuration"]
    assert "cache in 3" in page.locator("#changes svg").text_content()
    page.locator("#changes summary").click()
    assert "cache" in page.locator("#changes details").inner_text()
    page.get_by_role("button", name="The effect of each option").click()
    panels = settled(page).locator("#what-the-options-do svg")
    assert "index" in panels.text_content()
    assert panels.bounding_box()["width"] < PHONE["width"]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_two_commits_meet_on_the_benchmarks_that_both_ran(visit):
    section = visit("nightly", LAPTOP).locator("#any-two-commits")
    section.locator(".chart").scroll_into_view_if_needed()
    playwright.expect(section.locator("tbody tr")).to_have_count(3)
    section.locator("select").last.select_option("23")
    playwright.expect(section.locator("tbody tr")).to_have_count(2)
    playwright.expect(section.locator(".reading")).to_contain_text("Both ran 2 of the 3 benchmarks")


def test_a_history_on_a_phone(visit, commits):
    page = visit("nightly", PHONE)
    assert f"{commits[12][:10]}: +25" in page.locator("#changes svg").text_content()
    parse, printing = page.locator("#changes .role-title-text").all_text_contents()
    assert "_parse[" in parse and "_print[" in printing
    ratio = page.locator("#changes tbody tr").first.locator(".number").first
    page.locator("#changes .table").scroll_into_view_if_needed()
    assert ratio.inner_text().startswith("1.25") and ratio.evaluate(IS_IN_VIEW)
    page.locator("#any-benchmark select").press("End")
    assert "%" not in settled(page).locator("#any-benchmark svg").text_content()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.parametrize(
    ("number", "typed", "answer"),
    [(12, 7, "time is 25% higher for"), (7, 40, "which is better"), (20, 40, "No lasting change")],
)
def test_a_commit_is_found_by_a_shorter_or_a_longer_hash(visit, commits, number, typed, answer):
    page = visit("nightly", PHONE)
    card = find(page, commits[number][:typed])
    assert f"Commit {number + 1} of 24" in card.inner_text() and answer in card.inner_text()
    assert card.evaluate(IS_IN_VIEW)
    page.keyboard.press("Escape")
    assert card.inner_text() == ""
    query = settled(page).locator("#any-two-commits .query").inner_text()
    assert commits[number][:8] in query and commits[number - 1][:8] in query
