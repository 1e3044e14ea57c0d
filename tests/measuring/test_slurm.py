"""A real Slurm of the test's own, and Dask's workers in its jobs, all on the loopback interface."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from perfkb import PerfkbError
from perfkb.measuring import cluster
from perfkb.measuring.process import Job
from perfkb.measuring.slurm_settings import clusters_in, job_seconds

pytest.importorskip("dask_jobqueue")
distributed = pytest.importorskip("distributed")

ON_SLURM = {"slurm": True, "interface": "lo", "workers": 1}
CONFIGURATION = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
KillWait=1
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=8000
PartitionName=main Nodes=node Default=YES MaxTime=600 State=UP
"""


def said(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout.strip()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def slurm():
    for program in ("munged", "slurmctld", "slurmd", "sbatch"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    host = socket.gethostname().partition(".")[0]
    if not socket.gethostbyname(host).startswith("127."):
        pytest.skip("Slurm listens at the address of this host's name, which is not the loopback")
    daemons = []

    def start(*words):
        daemons.append(subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT))

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        key, file = Path(folder, "key"), Path(folder, "slurm.conf")
        key.write_bytes(os.urandom(128))
        key.chmod(0o600)
        ports = free_port(), free_port()
        user = getpass.getuser()
        file.write_text(CONFIGURATION.format(host=host, ports=ports, user=user, folder=folder))
        patch.setenv("SLURM_CONF", str(file))
        patch.setattr("perfkb.measuring.slurm_jobs._FIRST_PAUSE", 0.2)
        try:
            files = {"socket": "munge", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
            start("munged", "-Ff", *(f"--{flag}={folder}/{name}" for flag, name in files.items()))
            wait_for(Path(folder, "munge").exists)
            start("slurmctld", "-D")
            start("slurmd", "-D", "-N", "node")
            wait_for(lambda: said("sinfo", "-h", "-o", "%T") == "idle")
            yield
            wait_for(lambda: not said("squeue", "-h"))
        finally:
            for daemon in reversed(daemons):
                daemon.kill()
                daemon.wait()


def test_a_cancelled_job_is_replaced_in_any_folder(slurm, measure, runs, tmp_path, monkeypatch):
    folder = tmp_path / "Ada's 100%j runs"
    folder.mkdir()
    monkeypatch.chdir(folder)
    script = """scontrol show job $SLURM_JOB_ID > asked
    if [ $1 = 2 ] && mkdir once; then scancel $SLURM_JOB_ID; exec sleep 300; fi"""
    limits = {"cutoff": 100, "memory_limit": "1000M", "cores": 2, "walltime": "2:00:00"}
    limits |= {"partition": "main", "sbatch": ["--comment='a b'"]}
    measure(script, "{x}", options=["x=1..3"], **ON_SLURM, **limits)
    assert runs("algorithm, status") == [(f"x={x}", "solved") for x in (1, 2, 3)]
    asked = (folder / "asked").read_text()
    for part in ("TimeLimit=02:00:00", "CPUs/Task=2", "MinMemoryNode=1500M", "Comment=a b"):
        assert part in asked
    assert {file.name for file in folder.iterdir()} == {"asked", "once"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"partition": "none"}, "Slurm refused the job:\n.*invalid partition"),
        ({"walltime": "2-0"}, "never start the jobs: PartitionTimeLimit"),
        ({}, r"ended before its worker joined. Its output is in .*\.log"),
    ],
)
def test_jobs_that_get_nowhere(slurm, kb, measure, monkeypatch, settings, message):
    monkeypatch.setattr("sys.executable", "/no-python")
    with pytest.raises(PerfkbError, match=message):
        measure("true", **ON_SLURM, **settings)
    assert not kb.path.exists()
    assert all("no-python" in log.read_text() for log in Path().glob("*.log"))


def test_a_dry_run_says_what_a_job_asks_for(measure):
    notes = measure(
        "true", cutoff=5000, jobs=4, account="sat", dry_run=True, **ON_SLURM
    ).basis.notes
    assert "Up to 1 Slurm job at a time: -A sat -n 1 --cpus-per-task=4 -t 5:38:00" in notes[1]


@pytest.mark.parametrize("option", ["--clusters=a,b", "--clusters a,b", "-M a,b", "-Ma,b"])
def test_the_clusters_are_found_among_the_directives(option):
    assert clusters_in(["--comment=-Mx", option, "--exclusive"]) == "a,b"


def test_walltimes():
    forms = {"90": 5400, "2:30": 150, "1:02:03": 3723, "1-2": 93600, "1-0:30": 88200}
    assert {form: job_seconds(form, 0) for form in forms} == forms
    with pytest.raises(PerfkbError, match=r"no time for one whole run.*\n.*1:25:00"):
        job_seconds("60", 5000)


def test_a_worker_near_its_end_finishes_its_runs_and_starts_none(tmp_path, until):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,
            processes=False,
            local_directory=tmp_path,
            scheduler_kwargs={"dashboard": False},
            worker_dashboard_address="127.0.0.1:0",
            **local,
        ) as pool,
        distributed.Client(pool, set_as_default=False) as client,
    ):

        def submit(key, script, lifetime):
            job = Job(("sh", "-c", script), str(tmp_path), cutoff=100)._asdict()
            return client.submit(cluster.perform, job, 2, key, lifetime, key=key)

        early = submit("early", "touch early; sleep 0.4", 10**9)
        until((tmp_path / "early").exists)
        late = submit("late", "touch late", 50)
        assert early.result(60).exit == 0
        early.release()
        until(lambda: not pool.scheduler.workers)
        assert not late.done() and not (tmp_path / "late").exists()
