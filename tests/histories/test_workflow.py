"""The commands of the example workflow, in a repository with a pull request."""

import json
import os
import subprocess
import sys
from pathlib import Path

import yaml

WORKFLOW = Path(__file__).resolve().parents[2] / "examples" / "benchmarks.yml"


def test_the_workflow_records_main_and_fails_a_slower_pull_request(git, tmp_path, kb):
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["benchmarks"]["steps"]
    scripts = {step["name"]: step["run"] for step in steps if "run" in step}
    summary = tmp_path / "summary.md"

    def measure(index):
        times = {"app parse": 1.0, "app index": index}
        results = [{"command": name, "times": [time] * 2} for name, time in times.items()]
        (tmp_path / "bench.json").write_text(json.dumps({"results": results}))

    def run(step, commit):
        env = os.environ | {"GITHUB_SHA": commit, "GITHUB_STEP_SUMMARY": str(summary)}
        env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
        env["PERFKB_KB"] = str(kb.path)
        shell = ["bash", "-eo", "pipefail", "-c", scripts[step]]  # as `shell: bash` runs it
        return subprocess.run(shell, cwd=tmp_path, env=env, capture_output=True).returncode

    first, *later, pull_request = git.commits(7)
    measure(2.0)
    assert run("Record", first) == 0
    for commit in later:
        kb.import_(tmp_path / "bench.json", name="main", algorithm=commit, git=tmp_path)
    assert run("Gate", pull_request) == 0
    measure(3.0)
    assert run("Gate", pull_request) == 1
    assert "| app index | 2 s | 3 s | +50.0% |" in summary.read_text()
