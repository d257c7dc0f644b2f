"""A model file as an object for notebooks, which scores data frames as `farmpipe predict` does."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import get_args

import pandas as pd

from farmpipe.core.arrays import Floats
from farmpipe.core.choices import Axis, Scale, Standardize
from farmpipe.core.errors import InputError
from farmpipe.core.text import counted, joined
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.deploy.model_file import read_model
from farmpipe.deploy.prediction import predict_samples
from farmpipe.readers.files.source import COMMAND, Source
from farmpipe.readers.tables.frames import (
    cells_of,
    frame_grid,
    frame_source,
    frame_table,
    sample_names,
)
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.sample_table import SampleTable

FilePath = str | PathLike[str]


class PredictionWarning(UserWarning):
    """Something was filled in or merged to score the samples, or is doubtful about them."""


def load_model(path: FilePath) -> "LoadedModel":
    """Open a file of `results/models/`, or one that `farmpipe calibrate` wrote."""
    return LoadedModel(read_model(Path(path).expanduser()))


class LoadedModel:
    """A frozen model: score = intercept + log expression @ weights + coded covariates @ theirs.

    Attributes
    ----------
    method : str
    name : str, what the column `model` of its predictions holds
    outcome : "binary", "multiclass", "continuous" or "survival"
    classes : list of str; of two, the second is the positive one
    scale : what the training values were: "log", "linear", "counts" or "ct"
    genes : list of str, those of the score
    selected_genes : list of str, the signature. With factors, `genes` has nearly all genes
    symbols : the symbol of each of `genes` that has one
    normalisation_genes : list of str, the further genes that counts need
    weights : Series by gene, on log expression. With several classes, a column for each
    intercept : float, or one for each class
    covariates : list of str, the clinical columns that the score needs
    covariate_weights : as `weights`, by coded term
    cutoff : the score from which a sample is called positive, or None
    horizon : the time to which a risk refers, or None
    """

    def __init__(self, frozen: FrozenModel) -> None:
        self._frozen, model, coding = frozen, frozen.model, frozen.coding
        self.method, self.outcome, self.scale = frozen.method, frozen.kind, coding.scale
        self.name = frozen.name
        self.classes = [] if frozen.kind == "survival" else list(frozen.classes)
        self.genes, self.selected_genes = list(frozen.genes), frozen.selected_genes
        self.symbols = {gene: frozen.symbols[gene] for gene in self.genes if gene in frozen.symbols}
        self.normalisation_genes = [] if model.sums_to_zero else list(coding.normalisation_genes)
        self.weights = self._by_name(model.weights, self.genes, "gene")
        self.intercept = model.intercept
        self.covariates = [covariate.column for covariate in coding.covariates]
        self.covariate_weights = self._by_name(model.covariate_weights, coding.terms, "term")
        self.cutoff = model.cutoff.score if model.cutoff else None
        self.horizon = frozen.horizon

    def __repr__(self) -> str:
        classes = f" ({', '.join(self.classes)})" if self.classes else ""
        parts = [f"{self.outcome}{classes}", counted(len(self.genes), "gene")]
        if len(self.selected_genes) < len(self.genes):
            parts[-1] += f" ({len(self.selected_genes):,} selected)"
        if self.covariates:
            parts.append(f"with {joined(self.covariates)}")
        parts.append(f"scale {self.scale}")
        if self._frozen.simulated:
            parts.append("trained on simulated data")
        return f"<farmpipe model {self.method}: {', '.join(parts)}>"

    def predict(
        self,
        expression: pd.DataFrame | pd.Series | FilePath,
        samples: pd.DataFrame | FilePath | None = None,
        *,
        standardize: Standardize = "training",
        scale: Scale | None = None,
        annotation: FilePath | None = None,
        quantity: str | None = None,
        genes_in: Axis | None = None,
        keep_samples: str | Sequence[str] = (),
    ) -> pd.DataFrame:
        """Return the table of `farmpipe predict`, whose options these arguments are.

        `expression` has a row a sample and a column a gene, in any order, and may have the
        covariates too. Otherwise `samples` has them, and is joined by its index or an id column.
        The table has the index of `expression`, and the command's notes in `attrs["notes"]`.
        What the command refuses raises `InputError`, and its cautions are `PredictionWarning`s.
        """
        _check_choice("standardize", standardize, get_args(Standardize))
        _check_choice("scale", scale, (None, *get_args(Scale)))
        matrix, tables, index = self._inputs(expression, samples)
        _check_choice("genes_in", genes_in, (None, *get_args(Axis)))
        if isinstance(matrix, Path):
            matrix = Source.of(matrix, section=COMMAND)._replace(
                quantity=quantity, genes_in=genes_in
            )
        elif quantity or genes_in:
            raise InputError("quantity and genes_in are for a file. Give a frame a row a sample.")
        symbols = None if annotation is None else Path(annotation)
        kept = [keep_samples] if isinstance(keep_samples, str) else list(map(str, keep_samples))
        found = predict_samples(self._frozen, matrix, tables, standardize, scale, symbols, kept)
        for caution in found.cautions:
            warnings.warn(caution, PredictionWarning, stacklevel=2)
        table = pd.DataFrame(found.table)
        table.index = pd.Index(found.table["sample"]) if index is None else index
        if table.index.name == "sample":  # pandas cannot sort or merge by a name that both have.
            table.index = table.index.rename(None)
        table.attrs["notes"] = [*found.cautions, *found.meaning]
        return table

    def _inputs(
        self, expression: object, samples: pd.DataFrame | FilePath | None
    ) -> tuple[Grid | Path | Source, list[SampleTable | Path], pd.Index | None]:
        """Return the matrix, the tables to join to it, and the index of its samples."""
        if isinstance(expression, str | PathLike):
            return Path(expression), _tables(samples), None
        frame = self._with_samples_in_rows(expression)
        grid = frame_grid(frame, frame_source("expression"), self._known(), self.covariates)
        if isinstance(samples, pd.DataFrame) and grid.samples is not None:
            table = frame_table(samples, frame_source("samples"))
            if sample_names(samples.index, table) == grid.columns:  # Even if some ids repeat.
                return replace(grid, samples=grid.samples.beside(table)), [], frame.index
        return grid, _tables(samples), frame.index

    def _with_samples_in_rows(self, expression: object) -> pd.DataFrame:
        """Turn one sample, or a frame that has the model's genes as its index alone."""
        if isinstance(expression, pd.Series):
            return expression.to_frame().T.infer_objects()
        if not isinstance(expression, pd.DataFrame):
            raise InputError(
                f"expression is a {type(expression).__name__}. Genes are matched by name, so give "
                "a pandas DataFrame with a row for each sample and a column for each gene."
            )
        known = self._known()
        in_rows, in_columns = (len(known.intersection(cells_of(ids))) for ids in expression.axes)
        is_turned = in_rows and not in_columns and not isinstance(expression.index, pd.RangeIndex)
        return expression.T if is_turned else expression

    def _known(self) -> set[str]:
        return {*self._frozen.genes_to_read, *self._frozen.coding.normalisation_genes}

    def _by_name(self, weights: Floats, names: list[str], kind: str) -> pd.Series | pd.DataFrame:
        index = pd.Index(names, name=kind, dtype=object)
        if weights.ndim == 1:
            return pd.Series(weights, index, name="weight", copy=True)
        return pd.DataFrame(weights, index, self.classes, copy=True)


def _tables(samples: pd.DataFrame | FilePath | None) -> list[SampleTable | Path]:
    if samples is None:
        return []
    if isinstance(samples, str | PathLike):
        return [Path(samples)]
    if not isinstance(samples, pd.DataFrame):
        raise InputError("samples must be a pandas DataFrame or a file, with a row a sample.")
    source = frame_source("samples")
    table = frame_table(samples, source)
    ids = SampleTable.of(source, [("(sample id)", sample_names(samples.index, table))])
    return [ids.beside(table)]


def _check_choice(name: str, value: str | None, choices: Sequence[str | None]) -> None:
    if value not in choices:
        raise InputError(f"{name} is {value!r}; choose from {', '.join(filter(None, choices))}.")
