"""The commands of docs/assay.md, on the leukemia example with simulated qPCR."""

import re
import shlex
from dataclasses import replace
from io import StringIO

import pandas as pd
import yaml
from typer.testing import CliRunner

from farmpipe.cli import app
from farmpipe.core.fits.model import Cutoff
from farmpipe.deploy.model_file import read_model, write_model
from farmpipe.readers.genes.annotation import read_symbols
from tests.commands.assays import frame, qpcr
from tests.simulate import trained
from tests.study import QUICK, ROOT, Study

PAGE = (ROOT / "docs/assay.md").read_text(encoding="utf-8")


def run(command):
    result = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def table(text):
    return pd.read_csv(StringIO(text), sep="\t", index_col="sample", dtype={"sample": str})


def test_thirty_bridging_samples_bring_the_arrays_probabilities(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("farmpipe init study")
    study, keys = Study("study"), yaml.safe_load(re.search("```yaml(.*?)```", PAGE, re.S)[1])
    study.write_config(study.config | keys)
    # One fit stands in for the run, which takes far longer.
    cohort, path = study.load(), study.results / "models/panel.parquet"
    cohort = cohort.with_symbols(read_symbols("data/annotation.tsv", cohort.genes, study.folder))
    fit = trained("panel", cohort.data, panel=keys["panel"], **QUICK)
    model = replace(fit.model, cutoff=Cutoff(-0.5, "sensitivity", 0.9, prevalence=0.47))
    write_model(path, "panel", replace(fit, model=model), cohort)
    probes = frame(cohort).loc[read_model(path).genes].rename(index=cohort.symbols)
    cycles = qpcr(probes.groupby(level=0).mean(), noise=0.15).rename_axis("gene")
    cycles.iloc[:, :30].to_csv("bridging_ct.tsv", sep="\t")
    cycles.iloc[:, [30]].to_csv("patient_ct.tsv", sep="\t")
    cycles.iloc[:, 30:].to_csv("others.tsv", sep="\t")

    printed = [run(command) for command in re.findall("^farmpipe .*", PAGE, re.M)]

    array = table((tmp_path / "array_scores.tsv").read_text())
    others = table(run("farmpipe predict qpcr.parquet others.tsv"))
    assert (others.probability - array.probability).abs().mean() < 0.05
    pd.testing.assert_frame_equal(table(printed[2]), others[:1])
    assert list(others) == ["score", "probability", "call", "model"]
    assert "for a prevalence of 0.25" in printed[-1]
    assert "the slope is kept at 1" in printed[-1] and "AUC" not in printed[-1]
