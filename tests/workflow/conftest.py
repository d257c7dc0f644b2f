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
def shared_run(tmp_path_factory, worker_id):
    """Runs a study as on four cores, once for all of pytest's workers. Tests leave it as it is."""
    base = tmp_path_factory.getbasetemp()

    def run(name, make_study):
        folder = (base if worker_id == "master" else base.parent) / name
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "results/report.html").exists():
                shutil.rmtree(folder, ignore_errors=True)
                ran = make_study(folder).attempt("--cores", "4")
                assert ran.returncode == 0, ran.stderr
        return Study(folder)

    return run


@pytest.fixture(scope="session")
def finished(shared_run):
    return shared_run("finished", Study.new)


@pytest.fixture
def study(finished, tmp_path):
    """A copy of that study, with its results."""
    return finished.copy(tmp_path / "study")
