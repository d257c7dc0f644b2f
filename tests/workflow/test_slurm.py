"""A real one-node SLURM on loopback. It needs root, so only `make test-slurm` runs it."""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest

from tests.study import FARMPIPE, Study, assert_same_results, wait_for

pytestmark = pytest.mark.slurm

# The executor plugin drops SLURM_CONF, so the file can be nowhere else.
CONFIG_FILE = Path("/etc/slurm/slurm.conf")
SETTINGS = """\
ClusterName=farmpipe
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MpiDefault=none
MinJobAge=43200
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=main Nodes={host} Default=YES State=UP
"""
OPTIONS = (
    *("--slurm", "--slurm-no-account", "--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
)
FAILS_ONCE = """#!/bin/sh
test -e {failed} && exec {sbatch} "$@"
touch {failed}
echo "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation" >&2
exit 1
"""


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


@contextmanager
def daemon(folder, *command):
    with (
        (folder / f"{command[0]}.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def cluster(tmp_path_factory):
    assert os.geteuid() == 0, "SLURM's daemons need root. Use a throw-away machine."
    assert not CONFIG_FILE.exists(), f"{CONFIG_FILE} exists, and this test will not replace it."
    folder = tmp_path_factory.mktemp("slurm")
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    munge = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    with ExitStack() as stack:
        with CONFIG_FILE.open("x") as file:
            stack.callback(CONFIG_FILE.unlink)
            file.write(SETTINGS.format(host=socket.gethostname().split(".")[0], folder=folder))
        munge += ["--foreground", "--force", f"--socket={folder}/munge.socket"]
        munged = stack.enter_context(daemon(folder, "munged", *munge))
        wait_for((folder / "munge.socket").exists, munged)
        daemons = [
            stack.enter_context(daemon(folder, name, "-D")) for name in ("slurmctld", "slurmd")
        ]
        stack.callback(subprocess.run, ["scancel", "--partition", "main"])
        wait_for(lambda: output_of("sinfo", "-h", "-o", "%t").strip() == "idle", daemons[1])
        sockets = [s for each in daemons for s in psutil.Process(each.pid).net_connections()]
        assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        yield


def jobs(*filters):
    """The id, rule, memory in MB, time limit and state of each job."""
    lines = output_of("squeue", "-h", "--noconvert", "-o", "%i %k %m %l %T", *filters).splitlines()
    return sorted((int(number), *rest) for number, *rest in map(str.split, lines))


def set_partition(state):
    """While it is DOWN, jobs are accepted and wait."""
    subprocess.run(["scontrol", "update", "PartitionName=main", f"State={state}"], check=True)


def test_a_study_survives_a_cancelled_job_and_equals_a_local_run(cluster, finished, tmp_path):
    study = Study.new(tmp_path / "étude sur grappe")
    set_partition("DOWN")
    run = study.start(*OPTIONS)
    try:
        subprocess.run(["scancel", str(wait_for(jobs, run)[0][0])], check=True)
        # Jobs that start after this edit must still follow the config that the run began with.
        study.set("seed", 2)
        set_partition("UP")
        errors = run.communicate()[1]
    finally:
        run.kill()
    assert run.returncode == 0, errors
    assert_same_results(study, finished)

    cancelled, retried, *others = jobs("--states", "all")
    assert (cancelled[1], cancelled[4]) == ("rule_load", "CANCELLED")
    assert (retried[1], retried[4]) == ("rule_load", "COMPLETED")
    assert int(retried[2].rstrip("M")) == 2 * int(cancelled[2].rstrip("M"))
    assert (cancelled[3], retried[3]) == ("16:00", "32:00")
    assert {job[4] for job in others} == {"COMPLETED"}
    assert not any("publish" in job[1] for job in others)


def test_the_jobs_of_an_outcome_are_submitted_as_one_and_equal_a_local_run(cluster, tmp_path):
    study, local = (Study.of_outcomes(tmp_path / name) for name in ("cluster", "local"))
    for ran in study.attempt(*OPTIONS), local.attempt():
        assert ran.returncode == 0, ran.stderr
    assert_same_results(study, local)
    submitted = [job[4] for job in jobs("--states", "all")]
    # The files are read by one job, each of three outcomes has one, and their reports share one.
    assert submitted == ["COMPLETED"] * 5


def test_a_passing_failure_of_sbatch_is_retried(cluster, tmp_path):
    sbatch = tmp_path / "sbatch"
    sbatch.write_text(FAILS_ONCE.format(failed=tmp_path / "failed", sbatch=shutil.which("sbatch")))
    sbatch.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    ran = Study.new(tmp_path / "study").attempt(*OPTIONS, "--until", "load", env=environment)
    assert ran.returncode == 0 and "Socket timed out" in ran.stderr, ran.stderr
    assert [(job[1], job[4]) for job in jobs("--states", "all")] == [("rule_load", "COMPLETED")]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--default-resources", "slurm_partition=absent"], "invalid partition specified: absent"),
        (["--set-resources", "load:mem_mb=99000"], "Memory specification can not be satisfied"),
        (["--default-resources", "slurm_extra='--acctg-frq=1'"], "unrecognized option"),
    ],
)
def test_a_refused_job_gets_the_words_of_sbatch(cluster, tmp_path, options, words):
    refused = Study.new(tmp_path / "study").attempt(*OPTIONS, *options)
    _, error = refused.stderr.split("\nError: ")
    assert refused.returncode == 1 and "load (threads=4, mem" in error
    assert words in error and len(error.splitlines()) < 5


def test_a_refusal_is_told_while_the_accepted_jobs_wait(cluster, finished, tmp_path):
    set_partition("DOWN")
    study = finished.copy(tmp_path / "study")
    study.set("seed", 2)
    run = study.start(*OPTIONS, "--set-resources", "random_genes:mem_mb=99000")
    try:
        assert run.stderr.readline().startswith("Warning: ")
        assert "Memory specification" in run.stderr.readline()
        assert {job[4] for job in wait_for(jobs, run)} == {"PENDING"}
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
    finally:
        run.kill()


def test_a_sites_profile_and_a_home_that_cannot_be_written(cluster, tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/config.yaml").write_text("set-resources: {load: {mem_mb: 1234}}")
    (tmp_path / "home").touch()
    monkeypatch.setenv("SNAKEMAKE_PROFILE", str(tmp_path / "site"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home/.cache"))
    ran = Study.new(tmp_path / "study").attempt(*OPTIONS, "--until", "load")
    assert ran.returncode == 0, ran.stderr
    assert [(job[2], job[4]) for job in jobs("--states", "all")] == [("1234M", "COMPLETED")]


def test_a_local_run_in_an_allocation_keeps_to_it(cluster, tmp_path):
    study = Study.new(tmp_path / "study")
    command = shlex.join([*FARMPIPE, "run", "--until", "load"])
    allocation = ["--wait", "--cpus-per-task", "1", "--mem", "2000"]
    subprocess.run(["sbatch", *allocation, "--wrap", command], cwd=study.folder, check=True)
    assert "Provided cores: 1 " in study.messages()
    assert re.search(r"Provided resources: mem_mb=\D*2097\b", study.messages())


def test_ctrl_c_cancels_the_submitted_jobs(cluster, tmp_path):
    set_partition("DOWN")
    study = Study.new(tmp_path / "study")
    run = study.start(*OPTIONS)
    try:
        wait_for(lambda: "has been submitted" in study.messages(), run)
        run.send_signal(signal.SIGINT)
        run.communicate()
    finally:
        run.kill()
    assert run.returncode == 130
    assert [job[4] for job in jobs("--states", "all")] == ["CANCELLED"]
