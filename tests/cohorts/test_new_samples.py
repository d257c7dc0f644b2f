"""Samples to be scored, and validation cohorts."""

import zipfile

import numpy as np
import pytest

from farmpipe.cohorts.loading import load_cohort
from farmpipe.cohorts.new_samples import read_new_samples
from farmpipe.cohorts.validation import load_validation_cohort
from farmpipe.core.errors import InputError
from tests.small_tables import AGES, CLASSES, GENES, VALUES, matrix_rows, table_rows, transposed

NAMES = [f"g{number}" for number in range(40)]
OTHERS = [f"V{number}" for number in range(1, 13)]
COUNTS, OTHER_COUNTS = np.random.default_rng(4).negative_binomial(1, 0.002, (2, 40, 12))
SECOND = {"expression": "second.tsv", "samples": "second_samples.tsv"}


def read_new(study, cohort, rows, table=None, **keys):
    expression = study.folder / study.write("new.tsv", rows)
    samples = [study.folder / study.write("new_samples.tsv", table)] if table else []
    return read_new_samples(expression, samples, cohort.genes, cohort.coding, **keys)


@pytest.mark.parametrize("turn", [list, transposed])
def test_one_sample_is_matched_by_gene_name(study, turn):
    rows = matrix_rows(VALUES[::-1, :1], ["extra", *GENES[-2::-1]], ["007"])
    new = read_new(study, study.load(), turn(rows))
    assert new.samples == ["007"]
    np.testing.assert_allclose(new.expression[:, 0], [*VALUES[:5, 0], np.nan], rtol=1e-6)


def test_counts_get_their_training_values_whatever_else_is_in_the_file(study):
    study.write("matrix.tsv", matrix_rows(COUNTS, NAMES))
    cohort = study.load(scale="counts", genes=NAMES[:3])
    counts = np.vstack([COUNTS[::-1, :2], 50 * OTHER_COUNTS[:, :2]])
    genes = NAMES[::-1] + [f"extra_{name}" for name in NAMES]
    new = read_new(study, cohort, matrix_rows(counts, genes, ["a", "b"]))
    np.testing.assert_array_equal(new.expression, cohort.data.expression[:, :2])
    with pytest.raises(InputError, match="lacks 37 of the 40 genes"):
        read_new(study, cohort, matrix_rows(COUNTS[:3], NAMES[:3]))


def test_a_remedy_is_written_for_the_command_line(study):
    cohort = study.load()
    study.write("windows.tsv", "gene\tKöln\nTP53\t1\n".encode("utf-16-le"))
    study.write("commas.tsv", "gene\ta\nTP53\t1,234\nMYCN\t2,345\n")
    with zipfile.ZipFile(study.folder / "two.zip", "w") as archive:
        archive.writestr("a.tsv", "")
        archive.writestr("b.tsv", "")
    for name in ("windows.tsv", "commas.tsv", "two.zip"):
        with pytest.raises(InputError, match=r'give the file as "{path: '):
            read_new_samples(study.folder / name, [], cohort.genes, cohort.coding)


def test_unlogged_samples_need_their_scale_when_training_was_logged(study):
    cohort, rows = study.load(), matrix_rows(2 ** np.abs(VALUES) - 1)
    with pytest.raises(InputError, match="--scale"):
        read_new(study, cohort, rows)
    new = read_new(study, cohort, rows, scale="linear")
    np.testing.assert_allclose(new.expression, np.abs(VALUES), rtol=1e-6)


def test_new_covariates_get_the_training_coding(study):
    study.describe(age=AGES, stage=["I", "II", "III"] * 4)
    cohort = study.load(covariates=["age", "stage"])
    rows = matrix_rows(VALUES[:, :2], samples=["a", "b"])
    new = read_new(study, cohort, rows, table_rows(["b", "a"], stage=["iii", "III"], age=[1, ""]))
    np.testing.assert_array_equal(new.covariates, [[np.nan, 1], [0, 0], [1, 1]])
    for table, message in [
        (None, "needs the covariates age, stage"),
        (table_rows(["a", "b"], age=[1, 2]), "no column 'stage'"),
        (table_rows(["a"], age=[1], stage=["I"]), "no row for b"),
        (table_rows(["a", "b"], age=[1, 2], stage=["I", "IV"]), "sample b is 'IV'"),
    ]:
        with pytest.raises(InputError, match=message):
            read_new(study, cohort, rows, table)


def test_covariates_may_come_from_several_tables(study):
    study.describe(age=AGES, stage=["I", "II"] * 6)
    cohort = study.load(covariates=["age", "stage"])
    study.write("new.tsv", matrix_rows(VALUES[:, :2], samples=["a", "b"]))
    study.write("a.tsv", [["sample", "patient_id", "stage"], ["a", "P2", "II"], ["b", "P1", "I"]])
    study.write("b.tsv", [["patient_id", "age"], ["P1", 40], ["P2", 50]])
    matrix, *tables = (study.folder / name for name in ("new.tsv", "a.tsv", "b.tsv"))
    new = read_new_samples(matrix, tables, cohort.genes, cohort.coding)
    assert new.covariates.tolist() == [[50, 40], [1, 0]]


LONG = [[gene, s, VALUES[i, j]] for i, gene in enumerate(GENES) for j, s in enumerate("abc")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["gene", "sample", "level"], *LONG], "each pair of gene and sample"),
        ([["gene", "sample", "level"], *LONG[1:]], "each pair of gene and sample"),
        ([["sample", "gene", "level"], *([s, g, v] for g, s, v in LONG)], "each pair of sample"),
        (matrix_rows(VALUES[:, :2], samples=["a", "b"])[1:], "starts with the gene NA"),
        (matrix_rows(VALUES[:, :2] * [1, np.nan], samples=["a", "b"]), "no values for b"),
        (matrix_rows(genes=list("uvwxyz")), "other side u, v, w"),
    ],
)
def test_files_that_would_give_a_false_score_are_refused(study, rows, message):
    with pytest.raises(InputError, match=message):
        read_new(study, study.load(), rows)


def test_a_lone_column_called_sample_holds_values_and_repeated_genes_are_reported(study):
    rows = [*matrix_rows(VALUES[:, :1], samples=["Sample"]), ["MYCN", VALUES[-1, 0]]]
    new = read_new(study, study.load(), rows)
    np.testing.assert_allclose(new.expression, VALUES[:, :1], rtol=1e-6)
    [note] = new.notes
    assert "merged" in note and "MYCN" in note


def write_cohorts(study, second, samples=OTHERS):
    study.write("matrix.tsv", matrix_rows(np.log2(1 + COUNTS), NAMES))
    study.write("second.tsv", matrix_rows(second[:0:-1], NAMES[:0:-1], samples))
    study.write("second_samples.tsv", table_rows(samples, age=AGES[::-1]))


def test_a_validation_cohort_has_the_training_genes_and_coding(study):
    write_cohorts(study, OTHER_COUNTS)
    cohort = study.validate(SECOND | {"scale": "linear"}, covariates=["age"])
    assert (cohort.genes, cohort.absent_genes, cohort.samples) == (NAMES, ["g0"], OTHERS)
    assert np.isnan(cohort.data.expression[0]).all()
    np.testing.assert_allclose(cohort.data.expression[1:], np.log2(1 + OTHER_COUNTS[1:]), rtol=1e-6)
    assert cohort.data.covariates.tolist() == [AGES[::-1]]
    with pytest.raises(InputError, match=r"Validation cohort second: .*validation\.scale"):
        study.validate(SECOND)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"id": "barcode"}, "which validation.id names"),
        ({"subset": {"site": "a"}}, "which validation.subset names"),
        ({"subset": {"y": "7"}}, "validation.subset keeps no sample"),
        ({"samples": "data.samples.tsv"}, "/data.samples.tsv: no such file"),
    ],
)
def test_a_fault_in_a_validation_cohort_names_its_own_keys_and_files(study, keys, message):
    write_cohorts(study, np.log2(1 + OTHER_COUNTS))
    with pytest.raises(InputError, match=message):
        study.validate(SECOND | keys)


def test_validation_inherits_the_files_and_the_horizon_but_not_the_subset(study):
    study.describe(site="aaaaaabbbbbb", t=[*range(1, 7), *range(2, 14, 2)])
    keys = {"subset": {"site": "a"}, "outcome": {"type": "survival", "time": "t"}}
    cohort = study.validate({"subset": {"site": "b"}}, **keys)
    assert cohort.data.outcome.value.tolist() == CLASSES[6:]
    assert cohort.data.outcome.horizon == 3.5
    with pytest.raises(InputError, match="shares patients with training: S1, S2, S3"):
        study.validate({}, **keys)


def test_another_matrix_never_inherits_labels_by_position(study):
    write_cohorts(study, np.log2(1 + OTHER_COUNTS))
    cls = study.write("m.cls", f"12 2 1\n# 0 1\n{' '.join(map(str, CLASSES))}")
    with pytest.raises(InputError, match=r"validation\.samples"):
        study.validate({"expression": "second.tsv"}, samples=cls, outcome={"column": "class"})


@pytest.mark.parametrize(("column", "group"), [("person", "person"), ("PATIENT_ID", None)])
def test_another_sample_of_a_training_patient_is_refused(study, column, group):
    study.describe(site="aaaaaabbbbbb", **{column: "abcdefghijkc"})
    with pytest.raises(InputError, match="shares patients with training: c"):
        study.validate({"subset": {"site": "b"}}, subset={"site": "a"}, group=group)


def test_ids_that_only_look_alike_can_be_declared_unrelated(study):
    write_cohorts(study, np.log2(1 + OTHER_COUNTS), [f"S{number}" for number in range(1, 13)])
    with pytest.raises(InputError, match="unrelated_ids"):
        study.validate(SECOND)
    assert len(study.validate(SECOND | {"unrelated_ids": True}).data) == 12
    with pytest.raises(InputError, match=r"validation\.samples"):
        study.validate({"expression": "second.tsv", "unrelated_ids": True})


@pytest.mark.parametrize("copy", [lambda x: x, lambda x: x.round(2), lambda x: x + 1])
def test_a_training_profile_under_another_name_is_refused(study, copy):
    second = np.log2(1 + OTHER_COUNTS)
    second[:, 4] = copy(np.log2(1 + COUNTS[:, 7]))
    write_cohorts(study, second)
    with pytest.raises(InputError, match="V5 is S8"):
        study.validate(SECOND)


def test_a_validation_cohorts_clinical_table_keeps_what_is_constant_in_it(study):
    study.describe(site=["a"] * 6 + ["b"] * 6, age=list(range(40, 52)))
    entry = {"name": "b", "subset": {"site": "b"}}
    config = study.config_with(subset={"site": "a"}, validation=[entry])
    training, _ = load_cohort(config.cohort_settings(), study.folder)
    cohort, table = load_validation_cohort(config.validation_settings("b"), training, study.folder)
    assert table["sample"] == cohort.samples
    assert (table["site"], table["age"].tolist()) == (["b"] * 6, list(range(46, 52)))
