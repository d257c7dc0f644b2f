import fcntl
import shutil
import signal

import pytest

from tests.study import Study


@pytest.fixture(scope="session", autouse=True)
def commands_hear_ctrl_c():
    """A script's background job ignores SIGINT. Commands would inherit that, but not a handler."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: None)


@pytest.fixture(scope="session")
def finished(tmp_path_factory, worker_id):
    """A clean run as on four cores, which pytest's workers share. Tests leave it as it is."""
    folder = tmp_path_factory.getbasetemp()
    folder = (folder if worker_id == "master" else folder.parent) / "finished"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "results/report.html").exists():
            shutil.rmtree(folder, ignore_errors=True)
            ran = Study.new(folder).attempt("--cores", "4")
            assert ran.returncode == 0, ran.stderr
    return Study(folder)


@pytest.fixture
def study(finished, tmp_path):
    """A copy of that study, with its results."""
    return finished.copy(tmp_path / "study")
