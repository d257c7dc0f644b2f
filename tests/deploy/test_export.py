"""R, a spreadsheet program and a reader of the table all get the results of `predict`."""

import io
import shutil
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from farmpipe.cli import app
from farmpipe.commands.export import export
from farmpipe.core.errors import InputError
from farmpipe.deploy.export.formula import MISSING_WORDS, UNDETERMINED_WORDS
from farmpipe.deploy.export.workbook import layout
from farmpipe.deploy.model_file import read_model
from farmpipe.readers.tables.cells import is_missing, is_undetermined
from tests.deploy.exported import (
    AWKWARD_GENES,
    ROOM,
    cases,
    changed,
    recalculate,
    run_in_r,
    side_by_side,
)

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="Rscript is not installed")
needs_office = pytest.mark.skipif(
    not shutil.which("soffice"), reason="LibreOffice is not installed"
)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return cases(tmp_path_factory.mktemp("models"))


def faults(sound):
    """Cases whose first sample must get no result, with what R and the workbook say of it."""
    cycles, clinical = sound["calibrated"], sound["clinical"]
    failed = cycles.with_cell(0, "Undetermined").with_cell(1, "No Cq").with_cell(2, 999)
    relative = cycles._replace(values=cycles.values - 24).with_cell(0, "Undetermined")
    panel, dense = sound["format_5"], sound["logged_outcome"]
    thin = dense.values.loc[read_model(dense.model).selected_genes]
    return {
        "text": (cycles.with_cell(0, "23,4 ?"), "no number", "SIM0 is not a number"),
        "well_in_logs": (panel.with_cell(0, "Undetermined"), "no number", "is not a number"),
        "absent": (
            cycles._replace(values=cycles.values[1:]),
            "selected genes g0",
            "SIM0 is not in",
        ),
        "zero": (cycles.with_cell(0, 0), *["A raw Ct is 0"] * 2),
        "failed": (failed, *["Most wells are undetermined"] * 2),
        "relative": (relative, *["look like ΔCt"] * 2),
        "ct_as_log": (panel._replace(values=33 - panel.values), *["look like Ct"] * 2),
        "far": (panel.with_cell(0, 900.0), *["far outside the training range"] * 2),
        "thin": (dense._replace(values=thin), *["carry over 10%"] * 2),
        "negative": (sound["format_2"].with_cell(0, -3), "no number", "is negative"),
        "level": (clinical.with_covariate("stage", "I*"), "none of the levels", "unknown level"),
        "words": (clinical.with_covariate("age", "old"), "not a number", "age is not a number"),
        "months": (clinical.with_covariate("age", 720), *["another unit"] * 2),
        "no_log": (sound["awkward"].with_covariate('=age "`', -1), *["must be above -1"] * 2),
        "unlisted": (clinical._replace(samples=clinical.samples[1:]), "one row for", "no row"),
    }


def assert_same(ours, expected, name):
    numbers = expected.select_dtypes("number").columns
    ours = ours.astype(dict.fromkeys(numbers, float))
    pd.testing.assert_frame_equal(ours, expected, check_dtype=False, atol=2e-5, obj=name)


@needs_r
def test_r_gives_the_table_of_predict_or_says_what_is_wrong(sound, tmp_path):
    cycles = sound["calibrated"]
    replicates = pd.concat([cycles.values, cycles.with_cell(1, "Undetermined").values[1:2]])
    good = sound | {
        "gaps": cycles.with_cell(0, np.nan).with_covariate("age", np.nan),
        "replicates": cycles._replace(values=pd.concat([replicates, cycles.values[:1] + 0.4])),
    }
    bad = faults(sound)
    results = run_in_r(good | {name: case for name, (case, *_) in bad.items()}, tmp_path)
    for name, case in good.items():
        assert_same(results[name], case.predicted(tmp_path), name)
    for name, (_, message, _) in bad.items():
        assert message in results[name]["error"].iloc[0], name


@needs_r
def test_r_leaves_out_an_empty_copy_of_a_gene_where_predict_does(sound, tmp_path):
    unjudged = {"scale_references": [], "pattern": None, "score_range": None}
    panel = sound["format_5"]
    gene = read_model(panel.model).genes[0]

    def with_copy(case, level, others=0):
        """The case with a second row of the gene, and with other genes, all at this level."""
        index = [gene, *(f"silent{number}" for number in range(others))]
        return case._replace(
            values=pd.concat([case.values, pd.DataFrame(level, index, case.values.columns)])
        )

    def averaging(name, genes):
        return changed(panel, tmp_path / f"{name}.parquet", {"averaged_genes": genes}, **unjudged)

    new = averaging("new", [])
    dropped = {
        "zero": with_copy(new, 0.0),
        "shared_floor": with_copy(new, -3.0, others=4),
        "unlogged": with_copy(new._replace(values=2**new.values - 1, scale="linear"), 0.0),
    }
    averaged = {
        "no_floor": with_copy(new, -3.0, others=3),
        "both_had_signal": with_copy(averaging("both", [gene]), 0.0),
        "older_model": with_copy(averaging("older", None), 0.0),
    }
    results, alone = run_in_r(dropped | averaged, tmp_path), new.predicted(tmp_path)["score"]
    for name, case in (dropped | averaged).items():
        assert_same(results[name], case.predicted(tmp_path), name)
        assert np.allclose(results[name]["score"], alone, atol=1e-4) == (name in dropped), name


@needs_office
def test_a_recalculated_workbook_gives_predicts_results_or_none(sound, tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "_CELLS", 1400)
    cycles, clinical, panel = sound["calibrated"], sound["clinical"], sound["format_5"]
    bad = {name: (case, message) for name, (case, _, message) in faults(sound).items()} | {
        "blank": (cycles.with_cell(0, np.nan), "SIM0 is missing"),
        "twice": (cycles._replace(values=cycles.values.iloc[[0, *range(5)]]), "in several rows"),
        "no_age": (clinical.with_covariate("age", np.nan), "age is missing"),
        "no_stage": (clinical._replace(samples=clinical.samples[["age"]]), "stage is no column"),
        "shifted": (panel._replace(values=panel.values.rename(columns={"s1_5": None})), "no name"),
    }
    many = pd.concat([panel.values.add_suffix(copy) for copy in "abc"], axis=1)
    good = sound | {"unknown": clinical.with_covariate("stage", "Unknown")}
    every = good | {name: case for name, (case, _) in bad.items()}
    # Each sample is scored by itself, so faults of single samples can share a workbook.
    shared = {
        "cycle_faults": ["text", "zero", "failed", "relative"],
        "panel_faults": ["well_in_logs", "ct_as_log", "far"],
        "clinical_faults": ["level", "words", "months", "no_age"],
    }
    for book, names in shared.items():
        every[book] = side_by_side({name: every.pop(name) for name in names})
    results = recalculate(every | {"many": panel._replace(values=many)}, tmp_path)
    results |= {name: results[book].loc[[name]] for book in shared for name in shared[book]}

    for name, case in good.items():
        expected = case.predicted(tmp_path).filter(regex="^(?!model|filled_)")
        assert_same(results[name].drop(columns="status"), expected, name)
    for name, (_, message) in bad.items():
        *values, status = results[name].iloc[0]
        assert set(values) == {"no result"} and message in status, name
    assert_same(results["blank"][1:], results["calibrated"][1:], "the other samples")
    for name, note in [
        ("calibrated", "OK"),
        ("undetermined", "Undetermined wells taken as cycle 40: 1."),
        ("undetected", "Missing genes filled in as not detected: 1."),
        ("dense", "Missing genes filled in: 2."),
        ("unknown", "Training mean used for stage."),
    ]:
        assert results[name]["status"].iloc[0] == note
    assert len(results["many"]) == ROOM
    assert f"Only the first {ROOM} samples" in results["many"].attrs["above"]
    assert results["format_5"].attrs["above"].strip().endswith("The formulas are live.")


def table_of(case, folder):
    export(case.model, folder / "model.tsv")
    lines = (folder / "model.tsv").read_text(encoding="utf-8").splitlines(keepends=True)
    count = next(place for place, line in enumerate(lines) if not line.startswith("# "))
    table = pd.read_csv(io.StringIO("".join(lines[count:])), sep="\t", index_col="term")
    return "".join(lines[:count]), table


def test_the_table_says_all_that_it_takes_to_score_counts_by_hand(sound, tmp_path):
    case = sound["survival_call"]
    (text, table), expected = table_of(case, tmp_path), case.predicted(tmp_path)
    factors = case.values.div(table["typical_count"].dropna(), axis=0).median()
    values = np.log2(1 + case.values / factors).T.assign(
        **{"(intercept)": 1, "age": case.samples.age, "stage: II vs I": case.samples.stage == "II"}
    )
    score = values.astype(float) @ table["weight"][values.columns]
    np.testing.assert_allclose(score, expected["score"], atol=1e-5)
    survival = table["weight"]["(baseline survival)"] ** np.exp(score)
    np.testing.assert_allclose(survival, expected["survival_probability"], atol=1e-5)
    for part in (
        "log2(1 + x / size factor)",
        "median of count / typical_count",
        "survival_probability = (baseline survival)^exp(score)",
        "if(score >= (decision cut-off), “event”, “no event”)",
        "no event by time 3",
        "shows no cause",
        "a failed library",
    ):
        assert part in text


def test_a_pooled_models_table_promises_no_risk(sound, tmp_path):
    pooled = changed(sound["survival_call"], tmp_path / "pooled.parquet", model={"pooled": True})
    text, table = table_of(pooled, tmp_path)
    assert "give no absolute risk" in text and "survival_probability" not in text
    assert [term for term in table.index if term.startswith("(")] == ["(intercept)"]


def test_users_text_stays_text_in_the_table_and_the_workbook(sound, tmp_path):
    text, table = table_of(sound["awkward"], tmp_path)
    assert "\t" not in text and "'=CMD(1)" in table.index and "weight_é\n=`b`" in table
    export(sound["awkward"].model, tmp_path / "model.xlsx")
    book = openpyxl.load_workbook(tmp_path / "model.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    codes = [getattr(cell.value, "text", cell.value) for cell in cells if cell.data_type == "f"]
    assert not [code for code in codes if "CMD" in code or "`" in code or code == "=1+1"]
    assert AWKWARD_GENES[0] in [cell.value for cell in book["Expression"]["A"]]
    unopened = openpyxl.load_workbook(tmp_path / "model.xlsx", data_only=True)["Results"]
    shown = [value for row in unopened.values for value in row if value is not None]
    assert all(isinstance(value, str) for value in shown) and "does not calculate" in str(shown)


def test_the_words_for_wells_and_gaps_are_among_those_of_predict():
    assert all(map(is_undetermined, UNDETERMINED_WORDS)) and all(map(is_missing, MISSING_WORDS))


def test_what_cannot_be_exported_is_refused_with_its_cause(sound, tmp_path, monkeypatch):
    panel, output = sound["format_5"], tmp_path / "model.xlsx"
    twins = ["G1", *read_model(panel.model).genes[1:]]
    with pytest.raises(InputError, match=r"differ only in case.*G1, g1.*as .R or .tsv"):
        export(changed(panel, tmp_path / "twins.parquet", genes=twins).model, output)
    with pytest.raises(InputError, match="no typical counts"):
        export(panel.model, output, "counts")
    with pytest.raises(InputError, match=r"End the name .* in \.xlsx"):
        export(panel.model, tmp_path / "model.csv")
    monkeypatch.setattr(layout, "_MOST_GENES", 10)
    with pytest.raises(InputError, match="needs 17 genes, and a workbook takes 10"):
        export(panel.model, output)
    assert not output.exists()


def test_the_command_says_what_values_the_file_takes(sound, tmp_path):
    arguments = ["export", str(sound["format_5"].model), "-o", str(tmp_path / "a.R")]
    result = CliRunner().invoke(app, [*arguments, "--scale", "ct"])
    assert "It takes qPCR cycles" in result.stdout
    assert "made for the scale log, not ct" in " ".join(
        (tmp_path / "a.R").read_text().replace("#", "").split()
    )


def test_other_commands_do_not_import_the_writers():
    code = (
        "import sys, farmpipe.cli, farmpipe.commands.predict; sys.exit('openpyxl' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
