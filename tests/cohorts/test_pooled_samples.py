"""The outcomes, covariates and patients of several cohorts, as one."""

import numpy as np
import pytest

from farmpipe.cohorts.validation import load_validation_cohort
from farmpipe.config.reading import read_config
from farmpipe.core.errors import InputError
from farmpipe.storage.parquet import read_table
from tests.simulate import OUTCOMES, Simulation
from tests.study import Study

SURVIVAL = OUTCOMES["survival"]


def change(study, name, **columns):
    study.rewrite(f"{name}_samples", study.frame(f"{name}_samples").assign(**columns))


def rename(study, name, ids):
    study.rewrite(name, study.frame(name).set_axis(ids, axis=1))
    study.rewrite(f"{name}_samples", study.frame(f"{name}_samples").set_axis(ids))


def copy_profiles(study, source, target, count, noise=0.0):
    """Make the first samples of `target` those of `source`, as measured on another platform."""
    frame, copied = study.frame(target), study.frame(source).to_numpy()[:, :count]
    frame.iloc[:, :count] = np.random.default_rng(0).normal(copied, noise)
    study.rewrite(target, frame + np.arange(len(frame))[:, None] % 3 if noise else frame)


def joined_pairs(cohort):
    groups, cohorts = cohort.data.group_codes(), cohort.data.outcome.cohorts
    pairs = np.argwhere((groups[:, None] == groups) & (cohorts[:, None] < cohorts))
    return {(cohort.samples[i], cohort.samples[j]) for i, j in pairs}


@pytest.fixture
def study(tmp_path):
    return Study.pooling(tmp_path)


def test_each_cohort_has_its_own_coding(study):
    expected = study.pooled().data.outcome.value
    change(study, "b", healthy=lambda table: 1 * (table.status == "well"), status="x")
    study.set_entry("b", outcome={"column": "healthy", "positive": 0})
    cohort = study.pooled()
    np.testing.assert_array_equal(cohort.data.outcome.value, expected)
    assert cohort.warnings == []
    assert list(read_table(study.intermediate("clinical"))[0]["cohort"]) == sorted("abc" * 30)


@pytest.mark.parametrize("kind", ["survival", "binary"])
def test_follow_up_in_months_gives_the_outcome_that_years_do(study, kind):
    study.set("outcome", SURVIVAL | {"type": kind, "unit": "years"})
    expected = study.pooled().data.outcome
    change(study, "a", years=lambda table: 12 * table.years)
    with pytest.raises(InputError, match=r"Cohort a: .*another unit"):
        study.pooled()
    study.set_entry("a", outcome={"unit": "months"})
    np.testing.assert_equal(vars(study.pooled().data.outcome), vars(expected))


def test_a_list_of_one_is_converted_to_the_unit_of_the_study(tmp_path):
    study = Study.pooling(tmp_path, "survival", names="a")
    years = study.frame("a_samples").years
    change(study, "a", years=12 * years)
    study.set("outcome.unit", "years")
    study.set_entry("a", outcome={"unit": "months"})
    cohort = study.pooled()
    np.testing.assert_array_equal(cohort.data.outcome.time, years)
    assert (cohort.data.outcome.cohorts, cohort.cohort_names) == (None, [])


def test_the_default_horizon_is_the_median_over_all_cohorts(study):
    study.set("outcome", SURVIVAL | {"horizon": None})
    outcome = study.pooled().data.outcome
    assert outcome.horizon == pytest.approx(np.median(outcome.time), rel=0.05)


@pytest.mark.parametrize(
    ("kind", "column", "note"),
    [
        ("binary", {"status": "well"}, "no positive samples in b"),
        ("binary", {"status": "ill"}, "no negative samples in b"),
        ("survival", {"event": 0}, "no samples with an event in b"),
    ],
)
def test_a_cohort_may_lack_a_class_but_the_study_may_not(study, kind, column, note):
    study.set("outcome", OUTCOMES[kind])
    change(study, "b", **column)
    assert note in " ".join(study.pooled().notes)
    for name in "ac":
        change(study, name, **column)
    with pytest.raises(InputError, match="No cohort has"):
        study.pooled()


@pytest.mark.parametrize("negative", [None, "well"])
def test_a_class_under_another_name_is_not_taken_for_a_lacking_one(study, negative):
    study.set("outcome.negative", negative)
    change(study, "c", status=lambda table: table.status.replace("ill", "sick"))
    with pytest.raises(InputError, match="Cohort c: No sample has ill, the positive class"):
        study.pooled()


def test_a_reversed_class_is_warned_of(study):
    study.set_entry("c", outcome={"positive": "well"})
    assert "reversed: ill is positive in a, and ill is negative in c" in study.pooled().warnings[0]


def test_a_measurement_in_another_unit_is_warned_of(study):
    study.set("outcome", OUTCOMES["continuous"])
    assert study.pooled().warnings == []
    change(study, "b", level=lambda table: 10 * table.level)
    assert "so b decides the fit" in study.pooled().warnings[0]


def test_covariates_are_coded_once_whatever_levels_a_cohort_has(study):
    study.set("covariates", ["age", "stage"])
    change(study, "a", stage="II", Age=1)
    change(study, "c", stage=lambda table: table.stage.replace("I", "III").str.lower())
    study.rewrite("b_samples", study.frame("b_samples").rename(columns={"age": "AGE"}))
    cohort = study.pooled()
    tables = [study.frame(f"{name}_samples").rename(columns={"AGE": "age"}) for name in "abc"]
    stage = np.concatenate([table.stage.str.upper() for table in tables])
    age = np.concatenate([table.age for table in tables])
    np.testing.assert_array_equal(cohort.data.covariates, [age, stage == "II", stage == "III"])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"age": lambda table: 12 * table.age}, "age seems to be in another unit in b than in a"),
        ({"age": np.nan}, "Cohort b: the covariate age is missing in every sample"),
        ({"sex": lambda table: 1 * (table.sex == "F")}, "sex is F, M in a, and 0, 1 in b"),
        ({"sex": lambda table: table.sex + "."}, "sex is F, M in a, and F., M. in b"),
    ],
)
def test_a_covariate_that_a_cohort_records_differently_is_refused(study, columns, message):
    study.set("covariates", ["age", "sex"])
    change(study, "b", **columns)
    with pytest.raises(InputError, match=message):
        study.pooled()


def test_a_cohort_may_lack_the_group_and_the_batch_but_not_a_covariate(study):
    study.write_config(study.config | {"group": "patient", "batch": "site"})
    study.rewrite("b_samples", study.frame("b_samples")[["status"]])
    assert study.pooled().batch_names == ["a / A", "a / B", "b", "c / A", "c / B"]
    study.set("group", "patent")
    with pytest.raises(InputError, match="No cohort has a column patent"):
        study.pooled()
    study.set("covariates", ["age"])
    with pytest.raises(InputError, match="Cohort b: it has no column age"):
        study.pooled()


@pytest.mark.parametrize("column", ["patient", "family"])
def test_a_patient_or_group_in_two_cohorts_is_one_group(study, column):
    for name in "abc":
        change(study, name, family=[f"{name}{row}" for row in range(30)])
    study.set("group", "family")
    labels = study.frame("c_samples")[column].to_numpy(copy=True)
    labels[4] = study.frame("a_samples")[column].iloc[9]
    change(study, "c", **{column: labels})
    assert joined_pairs(study.pooled()) == {("s1_9", "s3_4")}


def test_ids_that_merely_repeat_are_joined_until_they_are_called_unrelated(study):
    for name in "ab":
        rename(study, name, [f"S{number}" for number in range(30)])
    cohort = study.pooled()
    assert joined_pairs(cohort) == {(f"S{i} (a)", f"S{i} (b)") for i in range(30)}
    assert "set unrelated_ids: true in a" in cohort.warnings[0]
    study.set("data", study.config["data"][:2])
    with pytest.raises(InputError, match=r"nothing is left to train on.*unrelated_ids"):
        study.pooled()
    study.set_entry("b", unrelated_ids=True)
    cohort = study.pooled()
    assert (cohort.data.groups, cohort.warnings, len(set(cohort.samples))) == (None, [], 60)


@pytest.mark.parametrize(("genes", "noise"), [(40, 0.0), (600, 0.2)])
def test_copies_and_replicates_are_joined_whatever_their_ids(tmp_path, genes, noise):
    study = Study.pooling(tmp_path, p=genes)
    study.set_entry("c", unrelated_ids=True)
    study.set_entry("b", genes=["g0", "g1"])
    copy_profiles(study, "a", "c", 3, noise)
    assert joined_pairs(study.pooled()) == {(f"s1_{i}", f"s3_{i}") for i in range(3)}


def test_a_few_coarse_genes_make_no_copies(study):
    for name in "abc":
        study.rewrite(name, study.frame(name).round())
        study.set_entry(name, genes=["g0", "g1"], scale="log")
    assert joined_pairs(study.pooled()) == set()


def test_one_file_listed_twice_joins_its_patients_despite_unrelated_ids(tmp_path):
    study = Study.pooling(tmp_path, names="ab", groups=15)
    change(study, "a", visit=[1, 2] * 15)
    first, second = study.config["data"]
    again = first | {"name": "again", "subset": {"visit": 2}, "unrelated_ids": True}
    study.set("data", [first | {"subset": {"visit": 1}}, again, second])
    cohort = study.pooled()
    assert joined_pairs(cohort) == {(f"s1_{i}", f"s1_{i + 1}") for i in range(0, 30, 2)}
    assert "adds no patient" in cohort.warnings[0]


def test_a_validation_cohort_may_share_nothing_with_any_training_cohort(study):
    Simulation(n=30, p=40, seed=9).write(study.folder / "v.tsv", study.folder / "v_samples.tsv")
    study.set("validation", [{"name": "v", "expression": "v.tsv", "samples": "v_samples.tsv"}])
    for name in "bc":
        rename(study, name, [f"S{number}" for number in range(30)])
    training = study.pooled()

    def load():
        settings = read_config(study.folder).validation_settings("v")
        return load_validation_cohort(settings, training, study.folder)[0]

    assert len(load().samples) == 30
    rename(study, "v", [f"S{number}" for number in range(29, 59)])
    with pytest.raises(InputError, match="shares patients with training cohort b: S29"):
        load()
    study.set("validation.unrelated_ids", True)
    copy_profiles(study, "c", "v", 1)
    with pytest.raises(InputError, match=r"profiles with training cohort c \(S29 is S0\)"):
        load()
