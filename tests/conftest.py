import pytest

from tests.cohorts.study import Study
from tests.evaluation.studies import cohort, run_study


@pytest.fixture(scope="session")
def binary_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("binary")
    return run_study(folder, cohort(n=120, p=300), ["farmselect", "lasso", "panel"], batches=2)


@pytest.fixture(scope="session")
def survival_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survival")
    return run_study(folder, cohort("survival", n=120, clinical=1.0), ["lasso", "panel"])


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)
