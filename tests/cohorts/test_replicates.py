"""Samples of one patient that no setting names. The replicates are real profiles plus noise."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from farmpipe.cohorts.audit.replicates import find_replicates, standardised_profiles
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


def replicates_in(values, batches=()):
    return find_replicates(standardised_profiles(values, batches))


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
    assert replicates_in(values) == (expected, [])


@pytest.mark.parametrize(("repeated", "correlation"), [(1, 0.8), (5, 0.6), (15, 0.6)])
def test_a_few_replicates_are_found_among_single_samples(leukemia, repeated, correlation):
    found = replicates_in(measured(leukemia, [*range(60), *range(repeated)], correlation)).sets
    assert all([patient, 60 + patient] in found for patient in range(repeated))
    assert len(found) <= repeated + 2


def test_subtypes_give_no_replicates(leukemia):
    for genes in 2000, 150, 40:
        assert replicates_in(leukemia[:genes]) == ([], [])


def test_in_a_short_list_of_genes_only_a_pattern_counts(leukemia):
    pairs = np.arange(80).reshape(40, 2).tolist()
    assert replicates_in(measured(leukemia[:150], np.repeat(range(40), 2), 0.95)).sets == pairs
    assert replicates_in(measured(leukemia[:150], [0, *range(60)], 0.95)).sets == []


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
    write(study, values)
    cohort = study.load(**keys)
    assert cohort.data.groups.tolist() == patients.tolist()
    assert all(claim in cohort.warnings[0] for claim in ("60 samples", "30 sets", "S0 with S1"))
    assert study.load(not_replicates="all", **keys).data.groups is None
    write(study, values, person=patients)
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
    assert (
        removed(cohort.sample_flow).get("Looks like a replicate of a training sample", 0) == shared
    )
    assert any("V0 of S0" in warning for warning in cohort.warnings) == bool(shared)


def test_a_cohort_of_nothing_but_replicates_is_not_scored(study, leukemia):
    values = measured(leukemia, [*range(40), *range(40)], 0.8)
    write(study, values[:, :40])
    write(study, values[:, 40:], "V", ("new.tsv", "new_samples.tsv"))
    cohort = study.validate({"expression": "new.tsv", "samples": "new_samples.tsv"})
    assert "Too little is left without the replicates" in cohort.obstacle
    assert np.isnan(cohort.data.expression).all()


def test_training_samples_measured_again_on_few_genes_are_not_scored(study, leukemia):
    values = measured(leukemia[:150], [*range(80), *range(60)], 0.7)
    write(study, values[:, :80])
    write(study, values[:, 80:], "V", ("new.tsv", "new_samples.tsv"))
    cohort = study.validate({"expression": "new.tsv", "samples": "new_samples.tsv"})
    assert "look like training samples" in cohort.obstacle


def with_sexes(study, is_male, file="matrix.tsv"):
    """Make the first genes those of the Y chromosome."""
    matrix = study.frame(file.removesuffix(".tsv"))
    matrix.iloc[:3] += 6 * np.asarray(is_male)
    y_genes = {"G0": "RPS4Y1", "G1": "DDX3Y", "G2": "ENSG00000012817.16"}
    study.rewrite(file.removesuffix(".tsv"), matrix.rename(y_genes))


@pytest.mark.parametrize(
    ("evidence", "is_joined"),
    [("none", True), ("one sex", True), ("sexes", False), ("Animal No.", False), ("S1", False)],
)
def test_evidence_against_a_match_undoes_it(study, leukemia, evidence, is_joined):
    ids = {evidence: [f"A{sample}" for sample in range(61)]} if evidence == "Animal No." else {}
    write(study, measured(leukemia, [0, *range(60)], 0.9), **ids)
    if "sex" in evidence:
        with_sexes(study, np.arange(61) // (2 if evidence == "one sex" else 1) % 2)
    cohort = study.load(not_replicates=["S1"] if evidence == "S1" else None)
    assert (cohort.data.groups is not None) == is_joined
    settings = [note.setting for note in cohort.assumptions()["training"]]
    assert ("not_replicates" in settings) == is_joined


def test_a_patient_column_does_not_hide_a_pattern_of_replicates(study, leukemia):
    patients = np.repeat(range(30), 2)
    write(study, measured(leukemia, patients, 0.8), patient_id=range(60))
    assert study.load(group="patient_id").data.groups.tolist() == patients.tolist()


@pytest.mark.parametrize(("other_sex", "listed"), [(True, []), (False, ["V0"]), (False, ["S0"])])
def test_a_patient_who_only_resembles_one_of_training_stays(study, leukemia, other_sex, listed):
    values = measured(leukemia, [*range(60), 0, *range(60, 90)], 0.8)
    write(study, values[:, :60])
    write(study, values[:, 60:], "V", ("new.tsv", "new_samples.tsv"))
    with_sexes(study, np.arange(60) % 2)
    with_sexes(study, (np.arange(31) + other_sex) % 2, "new.tsv")
    entry = {"expression": "new.tsv", "samples": "new_samples.tsv"}
    assert len(study.validate(entry, not_replicates=listed).samples) == 31
    assert len(study.validate(entry).samples) == 30 + other_sex


@pytest.mark.parametrize("ids", [{}, {"Subject": range(65)}])
def test_a_distinct_class_of_five_is_no_set_of_replicates(study, leukemia, ids):
    write(study, measured(leukemia, [0] * 5 + list(range(1, 61)), 0.95))
    names = [f"S{sample}" for sample in range(65)]
    study.write("samples.tsv", table_rows(names, y=["c"] * 5 + ["a", "b"] * 30, **ids))
    cohort = study.load(outcome={"type": "multiclass"})
    assert cohort.data.groups is None and bool(cohort.warnings) == (not ids)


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
    found = replicates_in(values, [batches]).sets
    assert found == [[patient, patient + 48] for patient in range(48)]
