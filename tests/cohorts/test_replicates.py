"""Samples of one patient that no setting names. The replicates are real profiles plus noise."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from farmpipe.cohorts.audit.replicates import find_replicates
from tests.small_tables import SAMPLES, matrix_rows, removed, table_rows
from tests.study import ROOT

PAIRS = np.repeat(range(6), 2).tolist()
PATIENTS = [f"P{pair}" for pair in PAIRS]


@pytest.fixture(scope="module")
def leukemia():
    path = ROOT / "farmpipe/examples/leukemia/expression.tsv.gz"
    return pd.read_csv(path, sep="\t", index_col=0).to_numpy()[::6][:2000]


def measured(profiles, patients, correlation):
    """Two columns of one patient have this correlation once the genes are standardised."""
    sd = profiles.std(axis=1, keepdims=True) * np.sqrt(1 / correlation - 1)
    noise = np.random.default_rng(0).normal(size=(len(profiles), len(patients)))
    return profiles[:, patients] + sd * noise


def write(study, values, prefix="S", files=("matrix.tsv", "samples.tsv"), **columns):
    names = [f"{prefix}{sample}" for sample in range(values.shape[1])]
    genes = [f"G{gene}" for gene in range(len(values))]
    study.write(files[0], matrix_rows(values.round(2), genes, names))
    study.write(files[1], table_rows(names, y=np.arange(len(names)) // 2 % 2, **columns))


@pytest.mark.parametrize("correlation", [0.6, 0.8, 0.95])
@pytest.mark.parametrize(("patients", "repeats"), [(40, 2), (64, 2), (40, 3), (20, 5)])
def test_every_set_of_a_replicated_design_is_found(leukemia, patients, repeats, correlation):
    values = measured(leukemia, np.repeat(range(patients), repeats), correlation)
    expected = np.arange(patients * repeats).reshape(patients, repeats).tolist()
    assert find_replicates(values) == (expected, [])


@pytest.mark.parametrize(("repeated", "correlation"), [(1, 0.8), (5, 0.6), (15, 0.6)])
def test_a_few_replicates_are_found_among_single_samples(leukemia, repeated, correlation):
    found = find_replicates(measured(leukemia, [*range(60), *range(repeated)], correlation)).sets
    assert all([patient, 60 + patient] in found for patient in range(repeated))
    assert len(found) <= repeated + 2


def test_subtypes_and_short_lists_of_genes_give_no_replicates(leukemia):
    assert find_replicates(leukemia) == ([], [])
    assert find_replicates(measured(leukemia[:150], np.repeat(range(40), 2), 0.95)) == ([], [])


@pytest.mark.parametrize("form", ["log", "gaps", "counts", "listed genes"])
def test_replicates_are_grouped_with_a_warning(study, leukemia, form):
    rng, patients, keys = np.random.default_rng(1), np.repeat(range(30), 2), {}
    values = measured(leukemia, patients, 0.8)
    if form == "gaps":
        values[rng.random(values.shape) < 0.15] = np.nan
    elif form == "counts":
        values, keys = rng.poisson(2**values * rng.uniform(0.5, 3, 60)), {"scale": "counts"}
    elif form == "listed genes":
        keys = {"genes": ["G1", "G2"]}
    write(study, values, person=patients)
    cohort = study.load(**keys)
    assert cohort.data.groups.tolist() == patients.tolist()
    assert "60 samples look like replicates, in 30 sets (S0 with S1;" in cohort.warnings[0]
    assert not any("replicates" in text for text in study.load(group="person", **keys).warnings)


def test_a_large_set_is_named_but_not_grouped(study, leukemia):
    write(study, measured(leukemia, [0] * 7 + list(range(1, 60)), 0.95))
    cohort = study.load()
    assert cohort.data.groups is None
    assert "1 set of more than 5 samples" in cohort.warnings[0]


@pytest.mark.parametrize("shared", [0, 1, 6])
def test_replicates_of_training_leave_a_validation_cohort(study, leukemia, shared):
    values = measured(leukemia, [*range(60), *range(shared), *range(60, 90)], 0.8)
    write(study, values[:, :60])
    other_platform = 0.8 * values[:, 60:] + np.random.default_rng(1).normal(size=(2000, 1))
    write(study, other_platform, "V", ("new.tsv", "new_samples.tsv"))
    cohort = study.validate({"expression": "new.tsv", "samples": "new_samples.tsv"})
    assert cohort.samples == [f"V{sample}" for sample in range(shared, shared + 30)]
    assert removed(cohort.sample_flow).get("Replicate of a training sample", 0) == shared
    assert any("V0 of S0" in warning for warning in cohort.warnings) == bool(shared)


def test_a_cohort_of_nothing_but_replicates_is_not_scored(study, leukemia):
    values = measured(leukemia, [*range(40), *range(40)], 0.8)
    write(study, values[:, :40])
    write(study, values[:, 40:], "V", ("new.tsv", "new_samples.tsv"))
    cohort = study.validate({"expression": "new.tsv", "samples": "new_samples.tsv"})
    assert "Too little is left without the replicates" in cohort.obstacle
    assert np.isnan(cohort.data.expression).all()


@pytest.mark.parametrize("name", ["case_id", "Case ID", "case_submitter_id", "cases.submitter_id"])
def test_a_case_column_groups(study, name):
    study.describe(**{name: PATIENTS})
    assert study.load().data.groups.tolist() == PAIRS


def test_a_source_name_groups_only_in_an_sdrf(study):
    study.describe(**{"Source Name": PATIENTS})
    assert study.load().data.groups is None
    study.describe(**{"Source Name": PATIENTS, "Assay Name": [f"a{name}" for name in SAMPLES]})
    assert study.load().data.groups.tolist() == PAIRS


def test_gtex_ids_group_by_donor(study):
    names = [f"GTEX-111{pair}F-{226 + i:04}-SM-5GZZ7" for i, pair in enumerate(PAIRS)]
    study.write("matrix.tsv", matrix_rows(samples=names))
    study.describe(names)
    assert study.load().data.groups.tolist() == PAIRS


def test_a_merged_cell_belongs_to_all_its_rows(study):
    book = openpyxl.Workbook()
    for row in table_rows(y=[pair % 2 for pair in PAIRS], patient=PATIENTS):
        book.active.append(row)
    for top in range(2, 14, 2):
        for column in "BC":
            book.active.merge_cells(f"{column}{top}:{column}{top + 1}")
    book.save(study.folder / "merged.xlsx")
    data = study.load(samples="merged.xlsx").data
    assert data.groups.tolist() == PAIRS
    assert data.outcome.value.tolist() == [pair % 2 for pair in PAIRS]


def test_patients_written_only_in_their_first_row_draw_a_warning(study):
    study.describe(patient=[name if row % 2 == 0 else "" for row, name in enumerate(PATIENTS)])
    assert "No patient is named for 6 samples" in study.load().warnings[0]


def with_batch_effects(values, batches, size):
    shifts = np.random.default_rng(1).normal(size=(len(values), batches.max() + 1))
    return values + size * values.std(axis=1, keepdims=True) * shifts[:, batches]


@pytest.mark.parametrize("size", [4, 8])
def test_known_batches_are_not_taken_for_replicates(study, leukemia, size):
    plates = np.arange(128) // size
    write(study, with_batch_effects(leukemia, plates, 2), plate=plates)
    assert "replicates" in " ".join(study.load(batch="none").warnings)
    assert study.load().warnings == []


def test_replicates_in_different_batches_are_found(leukemia):
    patients, batches = np.tile(range(48), 2), np.arange(96) // 8
    values = with_batch_effects(measured(leukemia, patients, 0.8), batches, 2)
    found = find_replicates(values, [batches]).sets
    assert found == [[patient, patient + 48] for patient in range(48)]
