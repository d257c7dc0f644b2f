"""The warm process that local jobs are forked from, and the workers within a job."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from farmpipe.core.errors import InputError
from farmpipe.evaluation.splits import Splitter
from farmpipe.methods.held_out import train_and_score
from farmpipe.runner import resources
from farmpipe.runner.warm import warm_process
from farmpipe.runner.workers import Workers
from tests.simulate import cohort, method, splitting
from tests.study import QUICK, ROOT

SCRIPT = """
import sys
from farmpipe.runner.job import Call, perform
from farmpipe.runner.warm import hand_over, has_warm_process
call = Call("load", "log", int(sys.argv[1]), {"stage": {"name": "probe.probe"}})
if has_warm_process():
    hand_over(call)
perform(call)
"""
PROBE = """
import os, signal, sys

def probe():
    if os.environ["WORD"] == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    is_warm = "farmpipe.stages.load" in sys.modules
    import pyarrow, sklearn, threadpoolctl
    pools = {(pool["user_api"], pool["num_threads"]) for pool in threadpoolctl.threadpool_info()}
    print(is_warm, os.environ["WORD"], sorted(pools), pyarrow.cpu_count())
"""
WITH_PROBE = "import os, farmpipe.stages as s; s.__path__.append(os.path.dirname(__file__))"


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    """The environment of a run with a warm process, in which the stages have one more module."""
    folder = tmp_path_factory.mktemp("warm")
    (folder / "probe.py").write_text(PROBE)
    (folder / "sitecustomize.py").write_text(WITH_PROBE)
    environment = os.environ | {"OMP_NUM_THREADS": "8", "PYTHONPATH": f"{folder}:{ROOT}"}
    with warm_process(folder, environment) as variables:
        yield environment | variables


def run_probe(folder, environment, word="word", threads=1, **popen):
    command = [sys.executable, "-c", SCRIPT, str(threads)]
    status = subprocess.call(command, cwd=folder, env=environment | {"WORD": word}, **popen)
    return status, (folder / "log").read_text()


def test_a_warm_job_has_its_own_folder_and_variables_and_blas_on_one_thread(warm, tmp_path):
    status, log = run_probe(tmp_path, warm)
    assert status == 0 and log.startswith("True word [('blas', 1), ('openmp', 1)] 1\n")


def test_a_job_from_elsewhere_starts_afresh_and_gives_arrow_its_threads(warm, tmp_path):
    status, log = run_probe(tmp_path, warm, threads=3, start_new_session=True)
    assert status == 0 and log.startswith("False word [('blas', 1), ('openmp', 1)] 3\n")


def test_a_killed_job_has_the_signal_in_its_log(warm, tmp_path):
    status, log = run_probe(tmp_path, warm, "kill")
    assert status == 1 and log.startswith("Error: ") and "Signal 9" in log


def test_only_its_owner_can_reach_the_warm_process(warm):
    folder = Path(warm["FARMPIPE_WARM_ADDRESS"]).parent.stat()
    assert (folder.st_uid, folder.st_mode & 0o777) == (os.getuid(), 0o700)


def test_splits_give_the_same_bits_on_one_process_and_on_three():
    source, methods = cohort(p=40), [method("panel", **QUICK)]
    splits = {index: Splitter(source.data, splitting()).split(index) for index in range(4)}
    alone, shared = (train_and_score(source, methods, splits, apply=Workers(n)) for n in (1, 3))
    np.testing.assert_equal(alone.tables, shared.tables)


def test_a_worker_that_is_killed_gives_a_message_and_no_hang():
    with pytest.raises(InputError, match="lack of memory"):
        Workers(2)(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(2))


@pytest.mark.parametrize(
    ("cores", "values", "expected"), [(1, 1e6, 1), (2, 1e6, 1), (32, 1e6, 16), (32, 1e8, 3)]
)
def test_a_batch_takes_half_of_the_cores_if_memory_allows(monkeypatch, cores, values, expected):
    monkeypatch.setattr(resources, "allowed_memory_mb", lambda: 16_000)
    assert resources.workers(50, cores, values) == expected
