from dataclasses import asdict, replace
from typing import get_args

import numpy as np
import pytest

from farmpipe.core.cohort import Exclusion
from farmpipe.core.outcomes import Binary, Censored, Outcome, WeightedBinary
from farmpipe.storage.cohorts import read_cohort, write_cohort
from tests.simulate import KINDS, cohort, simulate

EVENT, TIME = np.arange(80) % 2.0, np.linspace(0, 9, 80)
OUTCOMES = [
    *(simulate(kind).outcome for kind in [*KINDS, "multiclass"]),
    Binary(EVENT, horizon=3.0),
    WeightedBinary(EVENT, TIME, np.array([0.5, 2.0]), np.full(2, 0.8), horizon=3.0),
    WeightedBinary(EVENT, TIME, np.empty(0), horizon=3.0),
]


def test_every_class_of_outcome_has_a_case():
    assert set(map(type, OUTCOMES)) == set(get_args(Outcome | Censored))


@pytest.mark.parametrize("options", [{}, {"covariates": 2, "groups": 30}], ids=str)
@pytest.mark.parametrize("outcome", OUTCOMES, ids=lambda outcome: type(outcome).__name__)
def test_a_cohort_comes_back_as_it_was_written(outcome, options, tmp_path):
    source = cohort(**options)
    source.data.covariates[:, 0] = source.data.expression[0, 0] = np.nan
    flow = [Exclusion("In the file", 0, 80)]
    source = replace(source, data=replace(source.data, outcome=outcome), sample_flow=flow)
    write_cohort(tmp_path / "cohort.parquet", source)
    read = read_cohort(tmp_path / "cohort.parquet")
    assert type(read.data.outcome) is type(outcome)
    assert (read.coding, read.sample_flow[0].left) == (source.coding, 80)
    np.testing.assert_equal(asdict(read), asdict(source))
