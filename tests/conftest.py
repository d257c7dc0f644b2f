import gc

import pytest

from farmpipe.runner.job import OBJECTS_BETWEEN_COLLECTIONS
from tests.simulate import cohort
from tests.small_tables import AGES, SMALL_CONFIG, matrix_rows
from tests.study import TWO_GENES, Study


def pytest_collection_finish():
    """Keep the garbage collector away from the libraries' objects, as a job does."""
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)


@pytest.fixture(scope="session")
def binary_study(tmp_path_factory):
    source = cohort(n=120, p=300, **TWO_GENES)
    study = Study.of(tmp_path_factory.mktemp("binary"), methods=["farmselect", "lasso", "panel"])
    return study.run_stages(source, batches=2)


@pytest.fixture(scope="session")
def survival_study(tmp_path_factory):
    source = cohort("survival", n=120, p=60, covariates=2, age_effect=1.0, **TWO_GENES)
    study = Study.of(tmp_path_factory.mktemp("survival"), "survival", methods=["lasso", "panel"])
    return study.run_stages(source)


@pytest.fixture
def study(tmp_path):
    """A study of the small tables, whose files a test can rewrite."""
    study = Study(tmp_path)
    study.write_config(SMALL_CONFIG)
    study.write("matrix.tsv", matrix_rows())
    study.describe(age=AGES)
    return study
