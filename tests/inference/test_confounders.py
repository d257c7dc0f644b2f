"""Which clinical columns are named as a way from the genes to the outcome."""

from dataclasses import replace

import numpy as np
import pytest

from farmpipe.cohorts.audit.cautions import confounder_warnings
from farmpipe.core.cohort import Coding, Cohort, Covariate
from farmpipe.storage.tables import FACTORS
from tests.simulate import KINDS, dataset, outcome_of

N = 200
RNG = np.random.default_rng(0)
SITE = 1.0 * (np.arange(N) % 2)
NOISE = RNG.normal(size=(5, N))


def warnings(outcome, last_component, covariates=(), **columns):
    components = np.vstack([NOISE[1:], outcome.centred(last_component + 0.3 * NOISE[0])])
    table = {f"component_{k}": row for k, row in enumerate(components, 1)}
    factors = FACTORS.results({"components": table}, {"samples": list(range(N))})
    coding = Coding(covariates=[Covariate(name) for name in covariates])
    return confounder_warnings(Cohort(dataset(outcome), [], [], coding), columns, factors, [])


def following(kind, signal):
    return outcome_of(kind, signal, np.random.default_rng(1))


@pytest.mark.parametrize("kind", KINDS)
def test_a_column_is_named_only_if_it_explains_a_component_and_the_outcome(kind):
    outcome = following(kind, 2 * SITE - 1)
    (warning,) = warnings(outcome, SITE, ward=SITE, sex=1.0 * (NOISE[1] > 0))
    assert "component 5" in warning and "`batch: ward`" in warning
    assert warnings(outcome, NOISE[0], ward=SITE) == []
    assert warnings(following(kind, 0 * SITE), SITE, ward=SITE) == []


def test_a_column_that_the_models_know_of_is_not_named():
    outcome = following("binary", 2 * SITE - 1)
    assert warnings(outcome, SITE, covariates=["ward"], ward=SITE) == []
    assert warnings(replace(outcome, batches=SITE.astype(int)), SITE, ward=SITE) == []


def test_a_measurement_is_offered_as_a_covariate_and_not_as_a_batch():
    quality = np.linspace(-2, 2, N)
    (warning,) = warnings(following("binary", quality), quality, rin=quality)
    assert "covariates" in warning and "batch" not in warning


def test_columns_that_restate_the_outcome_are_not_named():
    outcome = following("survival", NOISE[0])
    early = outcome.value * (outcome.time < 2)
    columns = {"dead": outcome.value, "months": 12 * outcome.time, "early": early}
    assert warnings(outcome, 2 * outcome.rank_scores(), **columns) == []


def test_a_technical_column_is_named_even_if_it_equals_the_outcome():
    outcome = replace(following("binary", SITE), value=SITE)
    (warning,) = warnings(outcome, SITE, diagnosis=SITE, scan_date=SITE)
    assert warning.startswith("scan_date")


def test_the_numbers_of_many_runs_are_labels():
    runs = np.arange(N) // 5
    (warning,) = warnings(following("binary", 4.0 * (runs % 2) - 2), runs % 2, run=1.0 * runs)
    assert "`batch: run`" in warning
