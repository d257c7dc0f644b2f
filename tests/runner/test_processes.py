"""The warm process that local jobs are forked from, and the workers within a job."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from farmpipe.core.errors import InputError
from farmpipe.evaluation.splits import Splitter
from farmpipe.methods.held_out import train_and_score
from farmpipe.runner import resources
from farmpipe.runner.warm import WarmProcess
from farmpipe.runner.workers import Workers
from tests.simulate import cohort, method, splitting
from tests.study import QUICK

SCRIPT = """
import os, pathlib, signal
pathlib.Path("seen").write_text(os.environ["WORD"])
if os.environ["WORD"] == "kill":
    os.kill(os.getpid(), signal.SIGKILL)
os._exit(len(os.environ["WORD"]))
"""
THREADS = """
from types import SimpleNamespace
from farmpipe.runner.job import job
with job(SimpleNamespace(rule="load", log=["log"], threads={threads})):
    import pyarrow, sklearn, threadpoolctl
    pools = {{(pool["user_api"], pool["num_threads"]) for pool in threadpoolctl.threadpool_info()}}
    print(sorted(pools), pyarrow.cpu_count())
"""


def test_each_job_has_its_own_folder_variables_and_status(tmp_path, monkeypatch):
    warm = WarmProcess()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.py").write_text(SCRIPT)
    for word, status in ("", 0), ("kill", -signal.SIGKILL), ("ab", 2):
        assert warm.run("job.py", {"WORD": word}) == status
        assert (tmp_path / "seen").read_text() == word


@pytest.mark.parametrize(("is_warm", "threads"), [(True, 1), (False, 3)])
def test_openmp_and_blas_get_one_thread_and_arrow_gets_the_jobs(
    tmp_path, monkeypatch, is_warm, threads
):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.py").write_text(THREADS.format(threads=threads))
    status = (
        WarmProcess().run("job.py", {}) if is_warm else subprocess.call([sys.executable, "job.py"])
    )
    assert status == 0
    assert (tmp_path / "log").read_text().startswith(f"[('blas', 1), ('openmp', 1)] {threads}\n")


def test_splits_give_the_same_bits_on_one_process_and_on_three():
    source, methods = cohort(p=40), [method("panel", **QUICK)]
    splits = {index: Splitter(source.data, splitting()).split(index) for index in range(4)}
    alone, shared = (train_and_score(source, methods, splits, apply=Workers(n)) for n in (1, 3))
    np.testing.assert_equal(alone.tables, shared.tables)


def test_a_worker_that_is_killed_gives_a_message_and_no_hang():
    with pytest.raises(InputError, match="lack of memory"):
        Workers(2)(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(2))


@pytest.mark.parametrize(
    ("cores", "values", "expected"), [(0, 1e6, 1), (2, 1e6, 1), (32, 1e6, 16), (32, 1e8, 3)]
)
def test_a_batch_takes_half_of_the_cores_if_memory_allows(monkeypatch, cores, values, expected):
    monkeypatch.setattr(resources, "allowed_memory_mb", lambda: 16_000)
    assert resources.workers(50, cores, values) == expected
