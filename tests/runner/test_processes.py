"""The warm process that local jobs are forked from, and the workers within a job."""

import os
import signal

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
import os, pathlib, signal, pyarrow
pathlib.Path("seen").write_text(f"{os.environ['WORD']} {pyarrow.cpu_count()}")
if os.environ["WORD"] == "kill":
    os.kill(os.getpid(), signal.SIGKILL)
os._exit(len(os.environ["WORD"]))
"""


def test_each_job_has_its_own_folder_variables_threads_and_status(tmp_path, monkeypatch):
    warm = WarmProcess()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.py").write_text(SCRIPT)
    for word, threads, status in ("", 1, 0), ("kill", 3, -signal.SIGKILL), ("ab", 2, 2):
        assert warm.run("job.py", {"WORD": word, "OMP_NUM_THREADS": str(threads)}) == status
        assert (tmp_path / "seen").read_text() == f"{word} {threads}"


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
