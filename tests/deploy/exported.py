"""Models of every sort with new samples, and the programs that run their exported forms."""

import csv
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import openpyxl
import pandas as pd

from farmpipe.commands.export import export
from farmpipe.commands.predict import predict
from farmpipe.core.cohort import Covariate
from farmpipe.core.fits.model import Cutoff
from farmpipe.core.links import ClassLink
from farmpipe.deploy.export.workbook import layout
from farmpipe.deploy.frozen import freeze
from farmpipe.deploy.model_file import read_model, save_model
from farmpipe.storage.parquet import read_table, write_table
from tests.commands.assays import frame
from tests.simulate import cohort, trained
from tests.study import QUICK

STORED = Path(__file__).parent
ROOM = 12
"""The most samples in a recalculated workbook."""
AWKWARD_GENES = ("=CMD(1)", "a*", 'b"`\\ 基因', "2064", "~_x0041_?")
AWKWARD_LEVELS = ("=1+1", "I\"`'); stop() 𝛼")
AWKWARD_CLASSES = ("=A1", 'x"); q("no', "é\n=`b`")


class Case(NamedTuple):
    model: Path
    values: pd.DataFrame
    samples: pd.DataFrame | None = None
    scale: str | None = None

    def with_cell(self, gene, value):
        """The case with this in the first sample's cell of a gene, which is given by its row."""
        values = self.values.astype(object)
        values.iloc[gene, 0] = value
        return self._replace(values=values)

    def with_covariate(self, column, value):
        samples = self.samples.astype(object)
        samples.loc[self.values.columns[0], column] = value
        return self._replace(samples=samples)

    def write(self, folder, name):
        """Write the two tables, and return their paths."""
        paths = folder / f"{name}_values.tsv", folder / f"{name}_samples.tsv"
        self.values.to_csv(paths[0], sep="\t", index_label="gene")
        if self.samples is None:
            return paths[0], []
        self.samples.to_csv(paths[1], sep="\t", index_label="sample")
        return paths[0], [paths[1]]

    def predicted(self, folder):
        predict(self.model, *self.write(folder, "new"), folder / "predicted.tsv", scale=self.scale)
        table = read(folder / "predicted.tsv")
        unescaped = table.replace(r"^'=", "=", regex=True)
        return unescaped.fillna({"filled_covariates": ""})


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def stored(folder, model="model", values="expression"):
    samples = STORED / folder / "samples.tsv"
    values = read(STORED / folder / f"{values}.tsv")
    return Case(
        STORED / folder / f"{model}.parquet", values, read(samples) if samples.exists() else None
    )


def changed(case, path, coding=None, model=None, **others):
    """The case with these fields of its model, the model's coding or the frozen model changed."""
    frozen = read_model(case.model)
    others["coding"] = replace(frozen.coding, **coding or {})
    save_model(path, replace(frozen, model=replace(frozen.model, **model or {}), **others))
    return case._replace(model=path)


def fitted(path, kind, method, **options):
    """A model of a simulated cohort, with six new samples."""
    options = {"p": 30, "effect": (1.5, -1.5, 1.0), "loaded": False} | options
    training, new = cohort(kind, **options), cohort(kind, n=6, seed=1, **options)
    fit = trained(method, training.data, panel={"size": 5}, **QUICK)
    save_model(path, freeze(method, fit, training))
    samples = pd.DataFrame(
        new.data.covariates.T, new.samples, ["age", "stage"][: len(new.coding.terms)]
    )
    if "stage" in samples:
        samples["stage"] = np.where(samples["stage"], "II", "I")
    return Case(path, frame(new).round(3), samples if len(samples.columns) else None)


def cases(folder):
    """What `predict` and every exported form must agree on."""
    found = {f"format_{n}": stored(f"format_{n}") for n in (1, "1_counts", 2, 3, 4, 5)}
    cycles = found["calibrated"] = stored("format_3", "calibrated", "cycles")
    table, facts = read_table(found["format_1"].model)
    table["lower"], table["upper"] = table["fill"] - 0.5, table["fill"] + 0.25
    write_table(folder / "clipped.parquet", table, facts)
    found["clipped"] = found["format_1"]._replace(model=folder / "clipped.parquet")

    def add(name, case, **changes):
        found[name] = changed(case, folder / f"{name}.parquet", **changes)
        return found[name]

    unjudged = {"scale_references": [], "pattern": None, "score_range": None}
    add("undetermined", cycles.with_cell(1, "Undetermined"), **unjudged)
    add("long_run", cycles.with_cell(1, 999).with_cell(2, 43.5), **unjudged)
    cutoff = Cutoff(0.4, "sensitivity", 0.9, 0.5)
    add("survival_call", found["format_2"], model={"cutoff": cutoff})

    panel = found["format_5"]
    genes = read_model(panel.model).genes
    alone = panel._replace(values=panel.values.loc[genes])
    abundances = 2**alone.values - 1
    found["linear"] = alone._replace(values=abundances, scale="linear")
    for name, count in ("small_pseudocount", 0.001), ("large_pseudocount", 4.0):
        logs = np.log2(abundances + count)
        add(name, alone._replace(values=logs), coding={"pseudocount": count})
    profile = {"normalisation_genes": list(panel.values.index)}
    profile |= {"scale": "counts", "profile": list(2 ** panel.values.mean(axis=1))}
    counts = panel._replace(values=(2**panel.values * np.arange(1, 7) / 3).round())
    counts = add("counts", counts, coding=profile)
    found["panel_counts"] = counts._replace(values=counts.values.loc[genes])
    symbols = {genes[0]: "ABL1", genes[1]: "ABL1", genes[2]: "TP53"}
    for name, case in ("probes", alone), ("counted_probes", counts):
        by_symbol = case._replace(values=case.values.drop(genes[1]).rename(symbols))
        offsets = {"probe_offsets": {genes[0]: 0.3, genes[1]: -0.3}}
        add(name, by_symbol, coding=offsets, **unjudged, symbols=symbols)
    low = {"fills_low": True, "fill": read_model(panel.model).model.center - 1}
    add("undetected", alone.with_cell(3, np.nan), model=low)

    dense = fitted(folder / "dense.parquet", "continuous", "farmselect", covariates=2, p=220)
    found["dense"] = dense._replace(values=dense.values.drop("g100")).with_cell(50, np.nan)
    add("pooled", found["dense"], model={"pooled": True})
    add("logged_outcome", dense, coding={"outcome_transform": "log1p"})
    found["clinical"] = fitted(folder / "clinical.parquet", "binary", "clinical", covariates=2)
    found["baseline"] = fitted(folder / "baseline.parquet", "survival", "baseline")

    path = folder / "classes.parquet"
    classes = fitted(path, "multiclass", "panel", covariates=2, names=AWKWARD_GENES, p=5)
    add("pooled_classes", classes, model={"pooled": True})
    age, stage = '=age "`', "stage é"
    samples = pd.DataFrame(
        {
            age: np.expm1(classes.samples["age"] / 20).round(2),
            stage: classes.samples["stage"].map(
                dict(zip(["I", "II"], AWKWARD_LEVELS, strict=True))
            ),
        }
    )
    frozen = read_model(path)
    references = frozen.covariate_references
    add(
        "awkward",
        classes._replace(samples=samples),
        coding={
            "covariates": [Covariate(age, transform="log1p"), Covariate(stage, AWKWARD_LEVELS)]
        },
        model={"link": ClassLink(AWKWARD_CLASSES)},
        classes=list(AWKWARD_CLASSES),
        covariate_references=[references[0].of(np.array([1.0, 4.0]), "log1p"), references[1]],
    )
    return found


_RUN_ALL = """
for (name in commandArgs(TRUE)) {
  read <- function(end) if (file.exists(path <- paste0(name, end))) {
    table <- read.delim(path, check.names = FALSE, encoding = "UTF-8")
    if (end == "_samples.tsv") return(table[rev(seq_len(nrow(table))), ])
    structure(as.matrix(table[-1]), dimnames = list(table[[1]], names(table)[-1]))
  }
  defined <- new.env(parent = baseenv())
  sys.source(paste0(name, ".R"), defined)
  stopifnot(identical(ls(defined), "score"))
  result <- tryCatch(
    suppressWarnings(defined$score(read("_values.tsv"), read("_samples.tsv"))),
    error = function(error) data.frame(sample = "", error = conditionMessage(error))
  )
  write.table(result, paste0(name, ".out"), sep = "\t", row.names = FALSE, qmethod = "double")
}
"""


def run_in_r(cases, folder):
    """Return each case's data frame, which has the column `error` if R refuses it."""
    for name, case in cases.items():
        export(case.model, folder / f"{name}.R", case.scale)
        case._replace(values=case.values[::-1]).write(folder, name)
    (folder / "all.R").write_text(_RUN_ALL)
    command = ["env", "LC_ALL=C.UTF-8", "Rscript", "--vanilla", "all.R", *cases]
    subprocess.run(command, cwd=folder, check=True, timeout=120)
    return {name: read(folder / f"{name}.out").fillna({"filled_covariates": ""}) for name in cases}


def side_by_side(cases):
    """One case with the first sample of each, under its case's name. They share a model."""
    first = next(iter(cases.values()))
    sample = first.values.columns[0]
    values = pd.DataFrame({name: case.values[sample] for name, case in cases.items()})
    if first.samples is None:
        return first._replace(values=values)
    rows = {name: case.samples.loc[sample] for name, case in cases.items()}
    return first._replace(values=values, samples=pd.DataFrame(rows).T)


def paste(sheet, table):
    """Replace a sheet's cells with a table in the reverse order. Digits become numbers."""
    sheet.delete_rows(1, sheet.max_row)
    rows = [["id", *table.columns], *table[::-1].itertuples()]
    for row, values in enumerate(rows, 1):
        for column, value in enumerate(values, 1):
            if isinstance(value, str) and not value.isdecimal():
                sheet.cell(row, column, value.replace("_x0", "_x005F_x0")).data_type = "s"
            elif not pd.isna(value):
                sheet.cell(row, column, float(value))


def recalculate(cases, folder):
    """Return the table of each case's Results, as LibreOffice computes it."""
    for name, case in cases.items():
        # The formulas of further samples would only take time.
        with patch.object(layout, "_MOST_SAMPLES", min(1 + case.values.shape[1], ROOM)):
            export(case.model, path := folder / f"{name}.xlsx", case.scale)
        book = openpyxl.load_workbook(path)
        paste(book["Expression"], case.values)
        if case.samples is not None:
            paste(book["Covariates"], case.samples.iloc[:, ::-1])
        book.save(path)
    command = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    # These options ask for UTF-8 with tabs, and for numbers as they are stored.
    command += ["--convert-to", "csv:Text - txt - csv (StarCalc):9,34,76,1,,0,false,true,false"]
    files = [f"{name}.xlsx" for name in cases]
    subprocess.run([*command, *files], cwd=folder, check=True, capture_output=True, timeout=300)
    return {name: _results(folder / f"{name}.csv") for name in cases}


def _results(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t"))
    top = next(place for place, row in enumerate(rows) if row[0] == "sample")
    table = pd.DataFrame([row for row in rows[top + 1 :] if any(row)], columns=rows[top])
    table.attrs["above"] = " ".join(row[0] for row in rows[:top])
    return table.set_index("sample")
