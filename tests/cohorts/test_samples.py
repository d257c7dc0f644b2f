"""Ids, joins, subsets and groups."""

import numpy as np
import pytest

from farmpipe.core.errors import InputError
from tests.small_tables import (
    AGES,
    CLASSES,
    SAMPLES,
    VALUES,
    assert_is_clean,
    matrix_rows,
    removed,
    table_rows,
    transposed,
)

NUMBERS = range(1, 13)
PAIRS = np.repeat(range(6), 2).tolist()


@pytest.mark.parametrize(
    ("in_matrix", "in_table"),
    [
        ("0100{}", "0100{}"),
        ("{}e5", "{}e5"),
        ("X0100{}", "0100{}"),
        ("0100{}", "100{}"),
        ("LCS.{}.A", "LCS-{} A"),
        ("GSM{}.CEL.gz", "GSM{}"),
        ("GSM{}_liver_a.CEL", "GSM{}"),
        ("s{}Aligned.sortedByCoord.out.bam", "S{}"),
    ],
)
@pytest.mark.parametrize("turn", [list, transposed])
def test_ids_are_kept_as_typed_and_rewritten_ones_are_reported(study, in_matrix, in_table, turn):
    ids = [in_matrix.format(number) for number in NUMBERS]
    study.write("matrix.tsv", turn(matrix_rows(samples=ids)))
    study.describe([in_table.format(number) for number in NUMBERS])
    cohort = study.load()
    assert_is_clean(cohort, ids)
    assert any("12 ids matched" in note for note in cohort.notes) == (in_matrix != in_table)


def test_an_id_that_resembles_two_is_not_guessed(study):
    study.write("matrix.tsv", matrix_rows(samples=["A.1", *SAMPLES[1:]]))
    study.describe(["A-1", "A_1", *SAMPLES[2:]])
    with pytest.raises(InputError, match=r"A\.1 resemble"):
        study.load()


def test_a_longer_id_does_not_take_the_row_of_an_absent_sample(study):
    study.write("matrix.tsv", matrix_rows(samples=["S1_relapse", *SAMPLES[1:]]))
    assert removed(study.load().sample_flow) == {"Not in the sample table": 1}


def test_no_ids_in_common_shows_three_from_each_side(study):
    study.describe([f"P{number}" for number in NUMBERS])
    with pytest.raises(InputError, match=r"S1, S2, S3.*P1, P2, P3"):
        study.load()


def test_two_columns_of_ids_need_a_setting(study):
    study.describe(partner=SAMPLES[::-1])
    with pytest.raises(InputError, match=r"data\.id"):
        study.load()
    assert_is_clean(study.load(id="sample"))
    assert study.load(id="partner").data.outcome.value.tolist() == CLASSES[::-1]


def test_a_square_matrix_numbered_on_both_sides_needs_a_setting(study):
    ids = list(map(str, range(1, 7)))
    study.write("matrix.tsv", matrix_rows(VALUES[:, :6], ids, ids))
    study.describe(ids)
    with pytest.raises(InputError, match=r"data\.genes_in"):
        study.load()
    cohort = study.load(genes_in="columns")
    np.testing.assert_allclose(cohort.data.expression, VALUES[:, :6].T, rtol=1e-6)


def test_tables_are_joined_by_id_and_gaps_are_missing_values(study):
    ages = [["id", "age"], *list(zip(SAMPLES, AGES, strict=True))[:0:-1], ["S99", 1]]
    cohort = study.load(samples=["samples.tsv", study.write("ages.tsv", ages)], covariates=["age"])
    assert cohort.data.covariates.tolist() == [AGES]
    study.describe()
    cohort = study.load(samples=["samples.tsv", "ages.tsv"], covariates=["age"])
    np.testing.assert_array_equal(cohort.data.covariates, [[np.nan, *AGES[1:]]])


def test_a_patient_table_is_joined_through_numeric_patient_ids(study):
    study.write("samples.tsv", [["sample", "patient_id"], *zip(SAMPLES, PAIRS, strict=True)])
    patients = [
        ["visits", "patient_id", "y"],
        *zip(range(6), range(5, -1, -1), "110000", strict=True),
    ]
    cohort = study.load(samples=[study.write("patients.tsv", patients), "samples.tsv"])
    assert cohort.data.outcome.value.tolist() == [0] * 8 + [1] * 4
    assert cohort.data.groups.tolist() == PAIRS


def test_patient_numbers_are_not_taken_for_sample_numbers(study):
    ids = list(map(str, NUMBERS))
    study.write("matrix.tsv", matrix_rows(samples=ids))
    study.write("samples.tsv", [["sample", "patient"], *zip(ids, np.add(PAIRS, 1), strict=True)])
    patients = study.write("patients.tsv", [["patient", "y"], *enumerate("001101", 1)])
    cohort = study.load(samples=[patients, "samples.tsv"])
    assert cohort.data.outcome.value.tolist() == np.repeat([0, 0, 1, 1, 0, 1], 2).tolist()


def test_a_patient_table_waits_for_the_table_that_links_it(study):
    ids = list(map(str, NUMBERS))
    study.write("matrix.tsv", matrix_rows(samples=ids))
    study.write("samples.tsv", [["sample", "patient"], *zip(ids, ids[::-1], strict=True)])
    patients = study.write("patients.tsv", [["patient", "y"], *enumerate(CLASSES, 1)])
    cohort = study.load(samples=[patients, "samples.tsv"], id="sample")
    assert cohort.data.outcome.value.tolist() == CLASSES[::-1]


def test_tables_are_not_joined_through_a_column_that_is_no_id(study):
    dates = [f"2020-01-{number:02d}" for number in NUMBERS]
    study.describe(date=dates)
    others = study.write("others.tsv", table_rows([f"P{n}" for n in NUMBERS], date=dates))
    with pytest.raises(InputError, match="no sample ids in common"):
        study.load(samples=["samples.tsv", others])


def test_rows_that_disagree_about_a_sample_are_an_error(study):
    study.write("samples.tsv", [*table_rows(), ["S2", 0]])
    with pytest.raises(InputError, match="sample S2 has more than one y: 0, 1"):
        study.load()


def test_the_flow_accounts_for_every_sample(study):
    values = VALUES.copy()
    values[:, 1] = np.nan
    study.write("matrix.tsv", matrix_rows(values))
    rows = table_rows(site=["a", "a", "b", *"aaaaaaaaa"], y=[*"011", "", "2", *CLASSES[5:]])
    study.write("samples.tsv", [rows[0], *rows[2:]])
    cohort = study.load(subset={"site": "A"}, outcome={"positive": 1, "negative": 0})
    assert [(step.reason, step.left, step.examples) for step in cohort.sample_flow] == [
        ("Samples in the expression file", 12, ""),
        ("Not in the sample table", 11, "S1"),
        ("No expression values", 10, "S2"),
        ("site is not A", 9, "S3"),
        ("y is missing", 8, "S4"),
        ("y is 2", 7, "S5"),
    ]
    np.testing.assert_array_equal(cohort.data.expression, VALUES[:, 5:].astype(np.float32))


def test_a_subset_may_be_a_pattern(study):
    assert study.load(subset={"sample": {"pattern": r"^S1\d?$"}}).samples == ["S1", *SAMPLES[9:]]


def test_a_subset_that_keeps_nobody_lists_the_values(study):
    with pytest.raises(InputError, match=r"keeps no sample.*0 \(6\), 1 \(6\)"):
        study.load(subset={"y": "yes"})


def test_an_unknown_column_suggests_the_nearest(study):
    with pytest.raises(
        InputError, match=r"no column 'ages', which covariates names\. Did you mean age"
    ):
        study.load(covariates=["ages"])


def test_a_group_of_distinct_values_points_to_a_pattern(study):
    study.describe(person=[f"03-{pair}{'AB'[i % 2]}" for i, pair in enumerate(PAIRS)])
    with pytest.raises(InputError, match=r"03-0A, 03-0B.*pattern"):
        study.load(group="person")
    cohort = study.load(group={"column": "person", "pattern": "(.*)[AB]$"})
    assert cohort.data.groups.tolist() == PAIRS
    assert any("12 samples form 6 groups" in note for note in cohort.notes)


def test_a_sample_without_a_group_is_an_error(study):
    study.describe(person=["", *PAIRS[1:]])
    with pytest.raises(InputError, match=r"person is missing for 1 sample \(S1\)"):
        study.load(group="person")


def test_a_repeated_sample_id_is_an_error_unless_a_group_holds_it(study):
    study.write("matrix.tsv", matrix_rows(samples=["S1", "S1", *SAMPLES[2:]]))
    study.describe(person=SAMPLES)
    with pytest.raises(InputError, match="S1 occurs more than once"):
        study.load()
    cohort = study.load(group="person")
    assert cohort.samples[:3] == ["S1", "S1 (2)", "S3"]
    assert cohort.data.groups.tolist() == [0, *range(11)]


def test_identical_samples_are_an_error_or_stay_together(study):
    study.write("matrix.tsv", matrix_rows(VALUES[:, [*range(11), 0]]))
    study.describe(person=PAIRS)
    with pytest.raises(InputError, match="S1, S12 have identical values"):
        study.load()
    assert study.load(group="person").data.groups.tolist() == [*PAIRS[:10], 0, 0]


@pytest.mark.parametrize("column", ["Subject", "donor", "Participant ID", "individual"])
def test_the_usual_names_for_a_patient_keep_samples_together(study, column):
    study.describe(**{column: "aabbccddeeff"})
    assert study.load().data.groups.tolist() == [number // 2 for number in range(12)]
