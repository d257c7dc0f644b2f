"""A job ends with its run, also on a file server that sometimes fails to answer."""

import os
import subprocess
import sys

from farmpipe.runner.guard import RUN_VARIABLE, holding, run_folder

STALE_HANDLE = """
import errno, pathlib, threading, time
from farmpipe.runner.guard import end_with_run
answers = [FileNotFoundError(), None, OSError(errno.ESTALE, "Stale file handle")]
def stat(path):
    if error := answers.pop():
        raise error
pathlib.Path.stat = stat
time.sleep = lambda seconds: print(seconds, flush=True)
end_with_run()
for thread in threading.enumerate()[1:]:
    thread.join()
"""
LATE_WRITE = """
import pathlib
from farmpipe.runner import guard
from farmpipe.storage.atomic import replacing
guard.exit_unless = lambda *_: None  # The job is between two looks at its run's file.
guard.end_with_run()
for text in "in time", "late":
    with replacing("output") as temporary:
        temporary.write_text(text)
        if text == "late":
            pathlib.Path("run").unlink()
"""


def run_job(folder, program):
    (folder / "run").touch()
    environment = os.environ | {RUN_VARIABLE: str(folder / "run")}
    command = [sys.executable, "-c", program]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_watch_outlasts_a_stale_handle_and_waits_seconds_between_looks(tmp_path):
    job = run_job(tmp_path, STALE_HANDLE)
    assert (job.returncode, job.stderr) == (1, "")
    waits = [float(line) for line in job.stdout.split()]
    assert len(waits) == 2 and min(waits) > 1


def test_a_job_replaces_no_file_once_its_run_has_ended(tmp_path):
    job = run_job(tmp_path, LATE_WRITE)
    assert (job.returncode, job.stderr) == (1, "")
    assert (tmp_path / "output").read_text() == "in time"


def test_the_next_run_removes_the_folder_that_earlier_jobs_watch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(RUN_VARIABLE, "/another/study")
    earlier = run_folder()
    assert earlier.is_relative_to(tmp_path) and run_folder() == earlier
    with holding(tmp_path):
        assert not earlier.exists()
