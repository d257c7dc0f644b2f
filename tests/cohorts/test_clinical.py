"""Outcomes, covariates and the clinical table."""

import numpy as np
import pytest

from farmpipe.cohorts.loading import load_cohort
from farmpipe.core.errors import InputError
from tests.small_tables import AGES, CLASSES, SAMPLES, removed

TIMES = [1, 2, 3, 3, 5, 0, 4, 6, 0, 7, 8, 9]
STAGES = ["II", "I", "iii", "III", "", "I"] * 2


@pytest.mark.parametrize(
    ("no", "yes", "positive"),
    [
        (["0", "0.0"], ["1.0", "1"], None),
        (["0.000", "0,00"], ["1.000", "1.000000"], None),
        (["FALSE", "False"], ["TRUE", "true"], None),
        (["No", "no"], ["Yes", "YES "], "yes"),
        (["No", "no"], ["Yes", "yes"], True),
        (["1", "1"], ["2.0", "2"], 2),
        (["gu\u00e9ri", "gue\u0301ri"], ["rechute", "Rechute"], "rechute"),
        (["-", "-"], ["+", "+"], "+"),
        (["none", "None"], ["relapse", "death"], ["death", "relapse"]),
    ],
)
def test_spellings_of_a_label_are_one_class(study, no, yes, positive):
    study.describe(y=[(no, yes)[y][i % 2] for i, y in enumerate(CLASSES)])
    assert study.load(outcome={"positive": positive}).data.outcome.value.tolist() == CLASSES


@pytest.mark.parametrize(
    ("labels", "outcome", "message"),
    [
        (["sick", "well"], {}, r"sick \(6\), well \(6\). Set outcome.positive"),
        (["1", "2"], {"type": "survival", "time": "t"}, "that mean an event"),
        (["a", "b"], {"positive": "c"}, r"No sample has c.*a \(6\), b \(6\)"),
        (["a", "b", "bb"], {"positive": "a"}, "Set outcome.negative"),
        (["a", "b"], {"positive": "a", "negative": "A"}, "in both"),
        (["1"], {}, "only one class"),
        (["a"], {}, "only one class"),
        (["NA"], {}, "missing in all"),
        (["2.5"], {"type": "continuous"}, "2.5 in all 12"),
        (["2.5", "high"], {"type": "continuous"}, "sample S2 is 'high'"),
        (["0", "1"], {"time": "t", "horizon": 36}, "t runs from 0 to 9"),
        (["0", "1"], {"type": "survival", "time": "t", "horizon": 36}, "t runs from 0 to 9"),
    ],
)
def test_an_unclear_outcome_is_an_error(study, labels, outcome, message):
    study.describe(y=(labels * 12)[:12], t=TIMES)
    with pytest.raises(InputError, match=message):
        study.load(outcome=outcome)


def test_a_continuous_outcome_excludes_missing_values(study):
    study.describe(y=["NA", *AGES[1:]])
    cohort = study.load(outcome={"type": "continuous"})
    assert cohort.data.outcome.value.tolist() == AGES[1:]
    assert cohort.samples == SAMPLES[1:]


@pytest.mark.parametrize("weighted", [True, False])
def test_patients_censored_before_the_horizon_are_excluded_and_counted(study, weighted):
    study.describe(t=TIMES)
    cohort = study.load(outcome={"time": "t", "horizon": 3, "censoring_weights": weighted})
    outcome = cohort.data.outcome
    assert removed(cohort.sample_flow) == {"Censored before 3 (t)": 2}
    assert np.array(cohort.samples)[outcome.value == 1].tolist() == ["S2", "S3", "S9"]
    if weighted:
        assert outcome.dropouts.tolist() == [1, 0]
    assert (np.ptp(outcome.sample_weights()) > 0) == weighted


def test_survival_keeps_ties_and_zeros_and_defaults_to_the_median_time(study):
    study.describe(t=[*(101.5 * time for time in TIMES[:11]), "--"])
    cohort = study.load(outcome={"type": "survival", "time": "t"})
    assert cohort.data.outcome.time.tolist() == [101.5 * time for time in TIMES[:11]]
    assert cohort.data.outcome.value.tolist() == CLASSES[:11]
    assert cohort.data.outcome.horizon == 300
    assert any("time 300" in note for note in cohort.notes)


def test_a_negative_time_is_an_error(study):
    study.describe(t=[*TIMES[:11], -2])
    with pytest.raises(InputError, match="t of sample S12 is -2"):
        study.load(outcome={"type": "survival", "time": "t"})


def test_categories_are_coded_against_their_reference(study):
    study.describe(stage=STAGES, grade=[1, 2] * 6)
    covariates = [
        {"column": "stage", "reference": "ii"},
        {"column": "grade", "type": "categorical"},
    ]
    cohort = study.load(covariates=covariates)
    assert cohort.coding.terms == ["stage: I vs II", "stage: III vs II", "grade: 2 vs 1"]
    expected = [[0, 1, 0, 0, np.nan, 1] * 2, [0, 0, 1, 1, np.nan, 0] * 2, [0, 1] * 6]
    np.testing.assert_array_equal(cohort.data.covariates, expected)


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (["y"], "part of the outcome"),
        (["stage", "Stage"], "listed twice"),
        (["site"], "is a wherever"),
        (["sample"], "12 levels"),
        (["age"], "sample S12 is '>89'"),
        ([{"column": "stage", "reference": "IV"}], "IV is no level"),
    ],
)
def test_an_unusable_covariate_is_an_error(study, covariates, message):
    study.describe(stage=STAGES, site="a" * 12, age=[*AGES[:11], ">89"])
    with pytest.raises(InputError, match=message):
        study.load(covariates=covariates)


def test_the_clinical_table_has_the_columns_that_vary(study):
    study.describe(
        stage=STAGES, site="a" * 12, age=["", *AGES[1:]], file=[f"f{s}" for s in SAMPLES]
    )
    _, clinical = load_cohort(study.settings(), study.folder)
    assert list(clinical) == ["sample", "y", "stage", "age"]
    assert clinical["stage"] == [stage.upper() for stage in STAGES]
    np.testing.assert_array_equal(clinical["age"], [np.nan, *AGES[1:]])


@pytest.mark.parametrize(("zeros", "horizon"), [(4, 6.5), (8, 10.0)])
def test_times_of_zero_count_towards_the_median_unless_it_would_be_zero(study, zeros, horizon):
    study.describe(t=[0] * zeros + list(range(zeros + 1, 13)))
    assert study.load(outcome={"type": "survival", "time": "t"}).data.outcome.horizon == horizon
