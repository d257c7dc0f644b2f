"""Which columns give the batches, and what becomes of small ones."""

import numpy as np
import pytest

from farmpipe.cohorts.audit.batches import find_batches
from farmpipe.cohorts.audit.lab_columns import BatchColumn
from farmpipe.core.errors import InputError
from tests.simulate import KINDS, outcome_of
from tests.small_tables import matrix_rows, table_rows

HALVES = ["a"] * 20 + ["b"] * 20


def write(study, prefix="S", files=("matrix.tsv", "samples.tsv"), **columns):
    count = len(next(iter(columns.values())))
    names = [f"{prefix}{sample}" for sample in range(count)]
    values = np.random.default_rng(ord(prefix)).normal(8, 1, (6, count)).round(2)
    study.write(files[0], matrix_rows(values, samples=names))
    study.write(files[1], table_rows(names, **{"y": np.arange(count) % 2, **columns}))


def sizes(cohort):
    return dict(zip(cohort.batch_names, np.bincount(cohort.data.outcome.batches), strict=True))


def repeated(**counts):
    return np.repeat(list(counts), list(counts.values()))


@pytest.mark.parametrize(
    "name",
    [
        *("batch", "Batch_ID", "plate number", "STUDY", "data.set", "platform_id", "center"),
        *("Centre", "batch:ch1", "Characteristics[batch]", "BatchNo"),
    ],
)
def test_a_column_is_taken_by_its_name(study, name):
    write(study, **{name: HALVES})
    cohort = study.load()
    assert (cohort.batch_column, sizes(cohort)) == (name, {"a": 20, "b": 20})
    assert [note.setting for note in cohort.assumptions()["training"] if name in note] == ["batch"]


@pytest.mark.parametrize("name", ["site", "cohort", "platelets", "study_arm", "germinal center"])
def test_other_columns_are_taken_only_if_named(study, name):
    write(study, **{name: HALVES})
    assert study.load().data.outcome.batches is None
    assert sizes(study.load(batch=name)) == {"a": 20, "b": 20}


@pytest.mark.parametrize(
    "keys",
    [
        {"batch": "none"},
        {"batch": False},
        {"covariates": ["Batch"]},
        {"group": "batch"},
        {"outcome": {"column": "batch", "positive": "a"}},
        {"subset": {"batch": "a"}},
    ],
)
def test_a_column_with_another_role_or_one_level_gives_no_batches(study, keys):
    write(study, batch=HALVES)
    cohort = study.load(**keys)
    assert cohort.data.outcome.batches is None
    assert (cohort.batch_names, cohort.batch_column) == ([], "")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"batch": "plat"}, "no column 'plat', which batch names. Did you mean plate"),
        ({"batch": "y"}, "y is also the outcome"),
        ({"batch": "plate", "covariates": ["plate"]}, "plate is also a covariate"),
    ],
)
def test_a_named_column_must_exist_and_be_free(study, keys, message):
    write(study, plate=HALVES)
    with pytest.raises(InputError, match=message):
        study.load(**keys)


def test_a_column_of_ids_gives_no_batches_even_with_gaps(study):
    write(study, study_id=[*range(25), *[""] * 15])
    cohort = study.load()
    assert cohort.data.outcome.batches is None and cohort.data.groups is None
    assert "a value of their own" in " ".join(study.load(batch="study_id").notes)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"a": 20, "b": 10, "c": 6, "d": 6}, {"a": 20, "b": 10, "c, d": 12}),
        ({"a": 20, "b": 12, "c": 2, "d": 2}, {"a": 20, "b, c, d": 16}),
        ({"a": 20, "NA": 6, "": 6}, {"a": 20, "unknown": 12}),
    ],
)
def test_small_batches_merge(study, counts, expected):
    write(study, batch=repeated(**counts))
    cohort = study.load()
    assert sizes(cohort) == expected and cohort.data.groups is None


def test_several_columns_divide_the_samples_in_turn(study):
    plates = repeated(p1=12, p2=12, p3=6, p4=6, p5=6)
    write(study, plate=plates, centre=repeated(north=24, south=18), platform=["GPL96"] * 42)
    cohort = study.load()
    assert sizes(cohort) == {"north / p1": 12, "north / p2": 12, "south": 18}
    assert cohort.batch_column == "centre and plate"
    assert sizes(study.load(batch="centre")) == {"north": 24, "south": 18}
    assert sizes(study.load(batch=["plate", "centre"])) == sizes(cohort)


@pytest.mark.parametrize("kind", KINDS)
def test_many_small_batches_stay_whole_only_if_the_outcome_follows_them(kind):
    plates = np.arange(240) // 6
    column = BatchColumn("plate", [f"p{plate}" for plate in range(40)], plates)

    def is_grouped(effect, seed):
        rng = np.random.default_rng(seed)
        outcome = outcome_of(kind, effect * rng.normal(size=40)[plates], rng)
        batches = find_batches([column], outcome, np.arange(240), is_named=True)
        assert batches.codes is None
        return batches.groups is not None and batches.groups.tolist() == plates.tolist()

    assert all(is_grouped(1.5, seed) for seed in range(3))
    assert sum(is_grouped(0, seed) for seed in range(20)) <= 3


def test_few_small_batches_stay_apart_if_the_outcome_follows_them(study):
    write(study, batch=repeated(a=30, b=8), y=repeated(**{"0": 30, "1": 8}))
    cohort = study.load()
    assert sizes(cohort) == {"a": 30, "b": 8} and cohort.data.groups is None


def test_a_validation_cohort_has_its_own_batches_or_none(study):
    entry = {"expression": "new.tsv", "samples": "new_samples.tsv"}
    write(study, run=HALVES)
    write(study, "V", tuple(entry.values()), run=repeated(x=12, y=14))
    assert sizes(study.validate(entry, batch="run")) == {"x": 12, "y": 14}
    write(study, "V", tuple(entry.values()), age=range(26))
    cohort = study.validate(entry, batch="run")
    assert cohort.data.outcome.batches is None
    assert "has no column run" in " ".join(cohort.notes)
