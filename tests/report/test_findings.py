import hashlib
import html
import itertools
import json
import random
import re

import pytest

import perfkb
from perfkb import PerfkbError

GAP = "algorithm,instance,status,time\na,i,solved,9\nb,i,solved,2\na,j,solved,7\n"


@pytest.fixture
def told(load, tmp_path, monkeypatch):
    """The findings on a table, and the text of its page. That has no pictures, to save time."""
    monkeypatch.setattr("perfkb.report.page.missing_pictures", lambda: "No pictures.")

    def told(header, rows, clauses="", kind=None, **options):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        kb = load("\n".join(lines), **options)
        answer = kb.report("d", tmp_path / "told.html", clauses, kind)
        return findings(answer), (tmp_path / "told.html").read_text("utf-8")

    return told


def findings(answer):
    return {row["section"]: row["findings"] for row in answer.rows}


def test_a_planted_model_is_found_and_each_query_on_the_page_runs(shown, reported):
    answer, file = reported("tool", "where revision != 2")
    found = findings(answer)
    assert "in release 3" in found["Model"]
    assert next(iter(found)) == "What the options do"
    assert "in release 3: cache worsens time by 4" in found["What the options do"]
    assert re.match(r"cache moves time most, by (40|39\.9)", found["Influences"])
    assert re.search(r"with time at 80, has index.* on, and the other", found["Best configuration"])
    assert found["Changes"].startswith("1 release moves the mean time of all configurations by 5%")
    assert "is 29% worse in 3 than in 1 for configurations with cache on." in found["Changes"]
    assert "tool, where revision != 2, 2 releases, 32 configurations" in file.read_text("utf-8")
    queries = re.findall(r'<pre class="query"><code>(.*?)</code>', file.read_text("utf-8"))
    assert len(queries) == 8
    assert all("revision != 2" in shown.query(html.unescape(query)).caption for query in queries)


def test_missing_runs_come_first_and_rank_nobody_until_a_clause_settles_them(load, tmp_path):
    kb = load(GAP, cutoff=10)
    file = tmp_path / "r.html"
    found = findings(kb.report("d", file))
    assert next(iter(found)) == "Data" and "1 missing" in found["Data"]
    assert "not ranked" in found["Ranking"] and "missing worst" in found["Ranking"]
    for clause, winner in (("missing worst", "a"), ("missing drop", "b")):
        assert findings(kb.report("d", file, clause))["Ranking"].startswith(f"{winner} ranks first")


def test_a_report_is_the_same_every_time(shown, reported, tmp_path):
    _, first = reported("odd", "")
    shown.report("odd", tmp_path / "second.html")
    assert (tmp_path / "second.html").read_bytes() == first.read_bytes()


@pytest.mark.parametrize(
    ("dataset", "clauses", "message"),
    [
        ("solver", "", "Did you mean 'solvers'"),
        ("solvers", "top 3", "expected the clauses"),
        ("solvers", "using par3", "unknown criterion"),
        ("solvers", "where famly = 'a'", "Did you mean 'family'"),
        ("solvers", "cutoff 50", "cut off at 2 s"),
        ("solvers", "among [nobody]", "nobody"),
    ],
)
def test_a_refusal_keeps_the_old_report(shown, reported, dataset, clauses, message):
    _, file = reported("odd", "")
    old = file.read_bytes()
    with pytest.raises(PerfkbError, match=message):
        shown.report(dataset, file, clauses)
    assert file.read_bytes() == old


def test_a_family_in_which_all_tie_or_fail_has_no_winner(reported):
    found = findings(reported("field", "")[0])
    assert found["Families"].startswith("2 algorithms win at least one of the 5 families outright.")
    assert found["Families"].endswith("In 1, several tie for first. In 1, nothing is solved.")
    assert "(lower is better)" in found["Ranking"]
    assert "Trade-offs" not in found


def test_a_history_has_its_steps_and_no_portfolios(shown, reported, commits):
    answer, file = reported("nightly", "")
    found = findings(answer)
    assert list(found) == ["Changes", "Then and now", "Data"]
    assert f"At {commits[12][:10]}, time is 25% higher for tests/" in found["Changes"]
    page = file.read_text("utf-8")
    assert "nightly, 3 benchmarks, 24 commits" in page and 'id="portfolios"' not in page
    for query in re.findall(r'<pre class="query"><code>(.*?)</code>', page):
        shown.query(html.unescape(query))


@pytest.mark.parametrize(
    ("header", "names", "kind", "start"),
    [
        ("solver", [f"v1.{minor}" for minor in range(14, 0, -1)], None, "releases from v1.1 to"),
        ("commit", [f"fix{letter}" for letter in "abcdef"], None, "commits from fixa to"),
        ("solver", [f"fix{letter}" for letter in "abcdef"], "history", "commits from fixa to"),
        ("solver", [f"{name}-3f9a1c{at}" for at, name in enumerate("abcdef")], None, None),
        ("solver", [f"3f9a1c{at}" for at in (2, 1, 3)], "competition", None),
    ],
)
def test_a_history_is_told_from_a_competition(told, header, names, kind, start):
    rows = [(name, instance, 1) for name in names for instance in "pq"]
    columns = {header: "algorithm"}
    found, _ = told(f"{header},instance,time", rows, kind=kind, columns=columns)
    assert ("Portfolios" in found) == (start is None)
    assert start is None or start in found["Changes"]


def history(levels, commits=40):
    """Rows of commit, benchmark, status, time and memory, from a function of the first two."""
    noise = random.Random(1).gauss
    for commit, benchmark in itertools.product(range(commits), range(30)):
        time, memory = levels(commit, benchmark)
        result = ("ok", time * noise(1, 0.005), memory) if time else ("crash", "", "")
        yield f"r{commit}", f"b{benchmark}", *result


def test_a_history_leads_with_the_regressions_in_force(told):
    def levels(commit, benchmark):
        time = 1.1 if commit >= 25 and benchmark < 25 else 1
        if benchmark == 26 and 8 <= commit < 16:
            time = 3
        if benchmark == 27 and commit >= 12:
            time = 1.5
        if benchmark == 28 and commit >= 33:
            time = None
        return time, 200 if benchmark == 29 and commit >= 20 else 100

    found, page = told("commit,benchmark,status,time,memory", history(levels))
    assert re.fullmatch(
        r"3 regressions are still in force. At r33, b28 starts failing. "
        r"At r25, time is [\d.]+% to [\d.]+% higher for 25 of 30 benchmarks. "
        r"At r12, time is 50% higher for b27. 1 other regression was later undone. The history .*",
        found["Changes"],
    )
    assert "At r20, memory is 100% higher for b29." in found["Changes in memory"]
    assert found["Then and now"].startswith("Lasting changes leave the last commit worse on 27 of")
    assert "for b26, which is worse. That was undone at r16." in page


def test_two_regressions_among_many_benchmarks_are_not_called_chance(told):
    rows = history(lambda commit, benchmark: (1.2 if commit > 9 and benchmark < 2 else 1, 5), 20)
    found, _ = told("commit,benchmark,status,time,memory", rows)
    assert list(found) == ["Changes", "Then and now", "Data"]
    assert "worse on 2 of 30 benchmarks" in found["Then and now"]
    assert not re.search("chance|both ways|better", found["Then and now"])


def test_a_finding_has_the_commits_subject_and_the_benchmark_that_stands_out(told):
    def levels(commit, benchmark):
        return {0: 5, 1: 1.2, 2: 1.2, 3: 1.2}.get(benchmark, 1) if commit >= 10 else 1, 5

    rows = [(*row[:4], f"Change {row[0]}") for row in history(levels, 20)]
    found, page = told("commit,benchmark,status,time,subject", rows)
    assert 'At r10 ("Change r10"), time is' in found["Changes"]
    assert "for 4 of 30 benchmarks, most for b0." in found["Changes"]
    assert "Commit 4 of 20: Change r3" in page and '["Change r3"]' in page


@pytest.mark.parametrize("role", ["algorithm", "repetition"])
def test_a_regression_on_one_of_two_machines_names_it(told, role):
    noise = random.Random(1).gauss
    rows = [
        (f"r{commit}", machine, name, (1.5 if slow and commit > 9 else 1) * noise(1, 0.01))
        for commit in range(20)
        for machine, name, slow in (
            ("x86", "a", 0),
            ("x86", "b", 0),
            ("arm", "a", 1),
            ("arm", "b", 0),
        )
    ]
    columns = {"commit": "algorithm", "machine": role}
    found, _ = told("commit,machine,benchmark,time", rows, columns=columns)
    assert re.search(r"At r10, time is \d+% higher for a, arm.", found["Changes"])


def test_an_ended_series_and_the_end_of_a_dip_are_no_regressions_in_force(told):
    def levels(commit, benchmark):
        times = {
            0: 2 if commit >= 8 else 1,  # runs only until r19
            1: 0.1 if 15 <= commit < 22 else 1,
            2: 0.5 if 8 <= commit < 30 else 1,
            3: 1 if commit >= 12 else None,
        }
        return times.get(benchmark, 1), 5

    rows = [row for row in history(levels) if row[1] != "b0" or int(row[0][1:]) < 20]
    found, page = told("commit,benchmark,status,time,memory", rows)
    assert re.fullmatch(
        r"1 regression is still in force. At r30, time is \d+% higher for b2. "
        r"1 other regression only ends a short dip. "
        r"1 other regression is in benchmarks that no longer run. "
        r"No lasting change is found in memory. The history .*",
        found["Changes"],
    )
    assert "Lasting changes leave" not in page
    assert "From here on, b3 starts working." in page and "b3 runs again" not in page


@pytest.fixture(scope="module")
def asv(tmp_path_factory):
    """From the 11th of 20 commits on, `peakmem_load` takes more memory, and `time_new` works.

    Every fifth commit is also measured in an environment in which `time_new` always fails,
    and which alone has `time_legacy`.
    """
    folder = tmp_path_factory.mktemp("asv")
    for number, environment in itertools.product(range(20), ("old", "py3.12")):
        if environment == "old" and number % 5:
            continue
        works = number >= 10 and environment != "old"
        results = {
            "time_load": [[1 + number % 3 / 500], [], "aaaa1111" if number < 12 else "bbbb2222"],
            "time_new": [[2] if works else None, [], "cccc3333"],
            "peakmem_load": [[2e6 if number >= 10 else 1e6], [], "dddd4444"],
        }
        if environment == "old":
            results["time_legacy"] = [[1], [], "eeee5555"]
        document = {
            "commit_hash": hashlib.sha1(bytes([number])).hexdigest(),
            "env_name": environment,
            "date": 10**12 + 10**8 * number,
            "result_columns": ["result", "params", "version"],
            "results": results,
        }
        (folder / f"{number}-{environment}.json").write_text(json.dumps(document))
    kb = perfkb.open(tmp_path_factory.mktemp("kb") / "kb.duckdb")
    kb.import_(folder, name="d")
    return kb


def test_asv_with_two_environments_is_a_history_of_each_unit(asv, tmp_path):
    found = findings(asv.report("d", tmp_path / "r.html"))
    page = (tmp_path / "r.html").read_text("utf-8")
    assert list(found) == ["Changes", "Changes in memory", "Data"]
    assert "20 commits" in found["Changes"] and "in 24 jobs" in found["Changes"]
    assert "memory is 100% higher for peakmem_load." in found["Changes in memory"]
    assert "no other problem" in found["Data"] and "24 commits" not in page
    assert all(text in page for text in ("memory (MB)", "time_load (variant 2)"))
    assert ": starts working" in page and ": starts failing" not in page

    (clause,) = re.findall(r'For that, add "(.*?)"', html.unescape(page))
    asv.report("d", tmp_path / "r.html", clause)
    assert "Any two commits" in (tmp_path / "r.html").read_text("utf-8")


def test_a_step_never_lies_between_two_jobs_of_one_commit(asv):
    steps = asv.query("steps where unit = 'seconds'").rows
    steps += asv.query("steps using minimize(memory) where unit = 'bytes'").rows
    assert [(row["age"], row["leeway"]) for row in steps] == [(9, 0), (9, 0)]
    assert all(row["before"] != row["after"] for row in steps)


def test_the_worst_family_is_that_in_which_most_is_lost(told):
    rows = []
    for solver in "abcde":
        rows.append((solver, "lone", "tiny", "solved", 9 if solver == "a" else 1))
        for family, size, solvers in (("coin", 4, "cde"), ("niche", 5, "e")):
            result = ("solved", 5) if solver in solvers else ("timeout", 100)
            rows += [(solver, f"{family}{number}", family, *result) for number in range(size)]
    _, page = told("algorithm,instance,family,status,time", rows, cutoff=100)
    coin = "coin (ranks 4 to 5 shared, 0 of 4 solved where the average is 2.4)"
    assert re.search(rf"Worst families: {re.escape(coin)}, niche [^)]*\), tiny \(rank 5", page)


def test_a_lead_that_may_be_chance_is_not_also_told_as_certain(told):
    rows = [
        (name, f"i{size}", seed, size + place * lead + seed**2)
        for place, name in enumerate(("tabu", "ga"))
        for size, lead in ((900, 4), (1200, 12), (600, 2), (3000, 180))
        for seed in range(3)
    ]
    found, _ = told("algorithm,instance,seed,makespan", rows, "using minimize(makespan)")
    assert re.search(r"median makespan of 1426\S* on average over the inst", found["Ranking"])
    assert "may be chance" in found["Ranking"] and "resamples" not in found["Ranking"]


def test_no_conclusion_is_drawn_from_a_model_with_a_large_error(told):
    noise = random.Random(1).lognormvariate
    rows = [(*on, noise(0, 1)) for on in itertools.product((0, 1), repeat=4)]
    found, page = told("a,b,c,d,time", rows)
    assert list(found) == ["Best configuration", "Model", "Data"]
    assert "no conclusion is drawn" in found["Model"] and "explain(learn)" not in page
    assert f"time at {min(row[-1] for row in rows):.2f}"[:-1] in found["Best configuration"]


def test_releases_without_a_direction_are_told_in_order_and_never_judged(told):
    levels = {"9.0": 100, "9.1": 110, "9.2": 111, "10.0": 60}
    rows = [
        (release, a, b, c, level + 20 * a + b, 5 - a + c)
        for release, level in levels.items()
        for a, b, c in itertools.product((0, 1), repeat=3)
    ]
    found, page = told("revision,a,b,c,performance,cpu", rows)
    assert next(iter(found)) == "Direction"
    assert "The lowest measured" in found["Best configuration"]
    assert "The highest measured" in found["Best configuration"]
    assert found["Changes"].startswith("2 releases move the mean performance of all configurations")
    assert ": 10.0 (42% lower) and 9.1 (9.0% higher)." in found["Changes"]
    assert re.findall(r">([\d.]+ to [\d.]+)</td>", page) == ["9.0 to 9.1", "9.2 to 10.0"]
    assert found["Trade-offs"].startswith("If lower values of performance are better, 2 of")


def test_a_term_that_only_cancels_another_is_not_told_as_a_change(told):
    rows = [
        (release, a, b, c, 100 + c - (50 if release == 2 and a and not b else 0))
        for release in (1, 2)
        for a, b, c in itertools.product((0, 1), repeat=3)
    ]
    found, page = told("revision,a,b,c,time", rows)
    # No term stands for all configurations, but their mean falls by an eighth.
    assert "of all configurations by 5% or more: 2 (12% better)." in found["Changes"]
    assert "50% better in 2 than in 1 for configurations with a on and b off." in found["Changes"]
    assert "All supported changes (2)" in page


def test_a_cliff_is_told_and_failed_configurations_are_left_out(load, tmp_path):
    lines = ["a,b,buf,status,time"]
    for a in (0, 1):
        for b in (0, 1):
            for buf in (16, 32, 64, 128, 256, 512, 1024):
                lines.append(f"{a},{b},{buf},ok,{(10 + 3 * b) * (5 if a and buf > 128 else 1)}")
    kb = load("\n".join([*lines, "1,1,8,crash,"]), name="cliff")
    findings = {
        row["section"]: row["findings"] for row in kb.report("cliff", tmp_path / "r.html").rows
    }
    assert "1 configuration failed" in findings["Failures"]
    assert "buf" in findings["What the options do"]
