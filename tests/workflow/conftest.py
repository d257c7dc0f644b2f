import pytest

from tests.study import Study


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A clean run on two cores. Tests leave it as it is."""
    study = Study.new(tmp_path_factory.mktemp("finished") / "study")
    study.run("--cores", "2")
    return study


@pytest.fixture
def study(finished, tmp_path):
    """A copy of that study, with its results."""
    return finished.copy(tmp_path / "study")
