"""Made-up tables with a row for each well or measurement, as instruments lay them out."""

import numpy as np
import pandas as pd
import pytest

from farmpipe.cohorts.new_samples import read_new_samples
from farmpipe.commands.arguments import named_matrix
from farmpipe.core.assumptions import assumptions_among
from farmpipe.core.errors import InputError
from tests.small_tables import CLASSES, SAMPLES, as_text

GENES = ["ESR1", "GATA3", "MKI67", "ACTB"]
CYCLES = np.random.default_rng(0).uniform(20, 34, (len(GENES), len(SAMPLES))).round(2)
SETTINGS = [["Block Type", "384-Well Block"], ["Chemistry", "TAQMAN"], ["User Name", "NA"]]


def wells(samples=SAMPLES, genes=GENES):
    """Two wells for each pair, whose mean is its entry of `CYCLES`."""
    return [
        [sample, gene, f"{CYCLES[GENES.index(gene), SAMPLES.index(sample)] + error:.3f}"]
        for gene in genes
        for sample in samples
        for error in (-0.2, 0.2)
    ]


def cfx(rows):
    header = ["", "Well", "Fluor", "Target", "Content", "Sample", "Cq", "Cq Mean"]
    rows = [["", f"A{i}", "SYBR", g, "Unkn-01", s, ct, 0] for i, (s, g, ct) in enumerate(rows)]
    controls = [["", "P1", "SYBR", "ESR1", role, "S1", 12, 12] for role in ("Std-01", "Neg Ctrl")]
    return as_text([header, *controls, *rows], ",")


def results(rows):
    header = ["Well", "Omit", "Sample Name", "Target Name", "Task", "CT", "Ct Mean", "Delta Ct"]
    rows = [[i, "false", s, g, "UNKNOWN", ct, 1, 2] for i, (s, g, ct) in enumerate(rows)]
    others = [
        [380, "true", "S1", "ESR1", "UNKNOWN", 12, 1, 2],
        [381, "false", "", "ESR1", "NTC", "Undetermined", "", ""],
        [382, "false", "H2O", "ESR1", "UNKNOWN", 38, "", ""],
    ]
    return [header, *rows, *others, [], ["Analysis Type", "Singleplex"]]


def quantstudio(rows):
    settings = [[f"* {name} = {value}"] for name, value in SETTINGS]
    setup = [["[Sample Setup]"], ["Well", "Sample Name", "Target Name"], *[[1, "S1", "ESR1"]] * 70]
    melt = [["[Melt Curve Raw Data]"], ["Well", "Reading", *"abcdefg"], [1] * 9]
    return as_text([*settings, [], *setup, [], ["[Results]"], *results(rows), [], *melt])


def fluidigm(rows):
    header = [
        ["Export Type", "Table Results"],
        ["Experiment Information"] * 4 + ["EvaGreen"] * 2,
        ["Chamber", "Sample", "Sample", "EvaGreen", "Ct", "Ct"],
        ["ID", "Name", "Type", "Name", "Value", "Call"],
    ]
    rows = [[f"S{i}-A1", s, "Unknown", g, ct, "Pass"] for i, (s, g, ct) in enumerate(rows)]
    return as_text([*header, *rows, ["S0-A2", "S1", "Unknown", "ESR1", 4.2, "Fail"]], ",")


def with_commas(rows):
    return cfx(rows).replace(",", ";").replace(".", ",")


def load(study, content, name="plate.txt", **keys):
    return study.load(expression=study.write(name, content), **keys)


def assert_has(cohort, cycles=CYCLES):
    assert (cohort.genes, cohort.samples, cohort.coding.scale) == (GENES, SAMPLES, "ct")
    np.testing.assert_allclose(cohort.data.expression, 40 - cycles, atol=1e-5)


@pytest.mark.parametrize("layout", [cfx, quantstudio, fluidigm, with_commas])
def test_replicate_wells_are_averaged_without_controls_and_omitted_wells(study, layout):
    assert_has(load(study, layout(wells())))


def test_a_workbook_is_read_from_its_sheet_of_results(study):
    with pd.ExcelWriter(study.folder / "plate.xlsx") as book:
        sheets = {"Sample Setup": SETTINGS, "Results": [*SETTINGS * 22, [], *results(wells())]}
        for name, rows in sheets.items():
            sheet = pd.DataFrame(map(pd.Series, rows))
            sheet.to_excel(book, sheet_name=name, header=False, index=False)
    assert_has(study.load(expression="plate.xlsx"))


@pytest.mark.parametrize("word", ["Undetermined", "N/A", "n/a", "NaN", "", 0, -1, 999])
def test_no_signal_is_the_last_cycle_unless_a_replicate_has_one(study, word):
    rows, expected = wells(), CYCLES.copy()
    rows[0][2] = rows[1][2] = rows[2][2] = word
    expected[0, :2] = 40, expected[0, 1] + 0.2
    cohort = load(study, cfx(rows))
    assert_has(cohort, expected)
    assert any(f"1 pair: ESR1 in S2 ({expected[0, 1]:.1f} to no signal)" in n for n in cohort.notes)


def test_wells_that_disagree_by_over_a_cycle_are_named(study):
    rows = wells()
    rows[0][2], rows[1][2], rows[2][2], rows[3][2] = 25.1, 26.1, 25.1, 26.3
    (note,) = (note for note in load(study, cfx(rows)).notes if "disagree" in note)
    assert note.endswith("1 pair: ESR1 in S2 (25.1 to 26.3).")


def test_plates_may_split_the_samples_the_genes_and_the_replicates(study):
    (study.folder / "plates").mkdir()
    first = wells(SAMPLES[:6])
    study.write("plates/1.csv", cfx(first[::2]))
    study.write("plates/2.txt", quantstudio(first[1::2] + wells(SAMPLES[6:], GENES[:2])))
    study.write("plates/3.csv", cfx(wells(SAMPLES[6:], GENES[2:])))
    assert_has(study.load(expression="plates"))
    study.write("plates/4.csv", [["sample", "gene", "dCt"], *wells()])
    with pytest.raises(InputError, match=r"4\.csv: its values are dCt, and those of 1\.csv are Cq"):
        study.load(expression="plates")


def test_one_patient_is_scored_as_in_training(study):
    cohort = load(study, cfx(wells()))
    path = study.folder / study.write("new.txt", quantstudio(wells(["S3"])[::2]))
    new = read_new_samples(path, [], cohort.genes, cohort.coding)
    assert new.samples == ["S3"]
    np.testing.assert_allclose(new.expression[:, 0], 40.2 - CYCLES[:, 2], atol=1e-5)


def test_long_names_the_columns_and_the_model_remembers_its_values(study):
    rows = [["Probennummer", "Gen", "Roh", "Ct"], *([*well, 30] for well in wells())]
    long = {"sample": "Probennummer", "gene": "Gen", "value": "Roh"}
    path = study.write("run.tsv", rows)
    with pytest.raises(InputError, match=r"each pair of Probennummer and Gen.*long: \{sample"):
        study.load(expression=path, scale="ct")
    with pytest.raises(InputError, match=r"no column .* the gene.* are Probennummer"):
        study.load(expression={"path": path, "long": long | {"gene": "Ziel"}}, scale="ct")
    cohort = study.load(expression={"path": path, "long": long}, scale="ct")
    assert_has(cohort)
    assert "data.expression.long" not in [note.setting for note in assumptions_among(cohort.notes)]
    argument = f"{{path: {study.folder / path}, long: {{sample: Probennummer, gene: Gen}}}}"
    new = read_new_samples(named_matrix([argument], None, None), [], GENES, cohort.coding)
    np.testing.assert_allclose(new.expression, cohort.data.expression)


@pytest.mark.parametrize("name", ["npx.csv", "npx.parquet"])
def test_olink_keeps_zeros_and_gaps_and_brings_its_sample_columns(study, name):
    npx = CYCLES - 25
    npx[0, :3] = 0, -1, np.nan
    rows = [
        [sample, "SAMPLE", gene, 0.5, npx[i, j], CLASSES[j]]
        for i, gene in enumerate(GENES)
        for j, sample in enumerate(SAMPLES)
    ]
    rows.append(["PC", "PLATE_CONTROL", "ESR1", 0.5, 1, 0])
    frame = pd.DataFrame(rows, columns=["SampleID", "SampleType", "Assay", "LOD", "NPX", "y"])
    getattr(frame, f"to_{name[4:]}")(study.folder / name, index=False)
    cohort = study.load(expression=name, samples=[])
    assert (cohort.samples, cohort.data.outcome.value.tolist()) == (SAMPLES, CLASSES)
    np.testing.assert_allclose(cohort.data.expression, npx, atol=1e-5)


def test_a_column_gene_comes_before_one_called_target(study):
    rows = [["target", "sample", "gene", "value"], *(["tumour", *well] for well in wells())]
    assert_has(load(study, rows, scale="ct"))


def test_a_row_a_sample_is_a_matrix_whatever_its_columns_are_called(study):
    rows = [
        [s, "yes" if y else "no", 1, *CYCLES[:, j]]
        for j, (s, y) in enumerate(zip(SAMPLES, CLASSES, strict=True))
    ]
    file = {"path": study.write("all.tsv", [["sample", "target", "CT", *GENES], *rows])}
    study.set("outcome", {"column": "target", "positive": "yes"})
    cohort = study.load(expression=file | {"first_gene": "ESR1"}, samples=[])
    np.testing.assert_allclose(cohort.data.expression, CYCLES, atol=1e-5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (cfx([["S1", "ESR1", "late"], *wells()]), "'late' for ESR1 in sample S1 is not a number"),
        (cfx([[s, "", ct] for s, _, ct in wells()]), "no row has both a Sample and a Target"),
        (cfx(wells()).rsplit(",", 2)[0], "cut short"),
    ],
    ids=["word", "no targets", "cut short"],
)
def test_a_faulty_export_is_refused_with_its_cause(study, content, message):
    with pytest.raises(InputError, match=message):
        load(study, content)
