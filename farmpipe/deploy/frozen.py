"""A model with all that it takes to apply it to new files."""

import hashlib
import json
from dataclasses import dataclass, replace

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.cohort import Coding, Cohort
from farmpipe.core.fits.model import Model
from farmpipe.core.fits.result import Result
from farmpipe.core.fits.typical import Typical, as_one_platform
from farmpipe.core.links import HazardLink, Kind
from farmpipe.core.outcome_base import TimeScale
from farmpipe.core.rows import evenly_spaced, means_and_sds
from farmpipe.deploy.references.covariates import CovariateReference, covariate_references
from farmpipe.deploy.references.pattern import (
    PatternReference,
    pattern_reference,
    without_sample_offsets,
)
from farmpipe.deploy.references.scale import MOST_GENES, ScaleReference, ScoreRange, scale_reference
from farmpipe.deploy.references.trace import TrainingTrace


@dataclass(frozen=True)
class FrozenModel:
    method: str
    model: Model
    genes: list[str]
    """The genes of the score. `model.genes` and `selected` are positions in this list."""
    mean: Floats
    sd: Floats
    """Of each of `genes`, before any filling. Weights that sum to zero ignore each sample's
    offset, and so does this SD."""
    selected: Indices
    coefficients: Floats
    """Of the selected genes, per SD. With K classes they are (k, K)."""
    coding: Coding
    """It has no covariates, or no normalisation genes, if the score needs none."""
    scale_references: list[ScaleReference]
    """To judge the scale of new samples: on genes from the whole matrix, then on `genes`."""
    pattern: PatternReference | None
    """To judge the offsets of `genes`. Formats 1 and 2 lack it, as do models of very few genes."""
    score_range: ScoreRange | None
    """Formats 1 and 2 lack it, as do models without genes."""
    covariate_references: list[CovariateReference]
    """To judge the covariates of new samples: one for each of `coding.terms`. Format 1 has none."""
    classes: list[str]
    horizon: float | None
    time_scale: TimeScale
    simulated: bool
    symbols: dict[str, str]
    """By id: of the genes that are read from new files, where the study knew them."""
    transfer: str = ""
    """For a model of another platform than that of training: how it was made, as a sentence."""
    trace: TrainingTrace | None = None
    """To recognise the training samples. Formats 1 to 4 lack it, as do models without genes."""

    @property
    def name(self) -> str:
        """The method with a digest of the score's formula, which no cut-off or symbol changes."""
        model = self.model
        numbers = np.hstack(
            [np.ravel(each) for each in (model.intercept, model.weights, model.covariate_weights)]
        )
        digest = hashlib.sha256(json.dumps([self.genes, self.coding.terms]).encode())
        digest.update(numbers.astype("<f4").tobytes())
        return f"{self.method}-{digest.hexdigest()[:10]}"

    @property
    def kind(self) -> Kind:
        return self.model.link.kind

    def by_score(self) -> list["FrozenModel"]:
        """Return a model for each score: this one, or each class's with its selected genes."""
        if not self.model.link.scored_classes:
            return [self]
        parts = []
        for model, coefficients in zip(self.model.by_score(), self.coefficients.T, strict=True):
            used = coefficients != 0
            selected = self.selected[used]
            parts.append(
                replace(self, model=model, selected=selected, coefficients=coefficients[used])
            )
        return parts

    @property
    def sizes(self) -> dict[str, int]:
        to_measure = self.coding.genes_to_measure(self.genes, self.model.sums_to_zero)
        return {"size": len(self.selected), "genes_to_measure": to_measure}

    @property
    def call_labels(self) -> list[str]:
        """The negative and the positive call. A survival model's classes are codes of status."""
        if isinstance(self.model.link, HazardLink):
            return ["no event", "event"]
        return self.classes

    @property
    def selected_genes(self) -> list[str]:
        return [self.genes[position] for position in self.selected]

    @property
    def genes_to_read(self) -> list[str]:
        """`genes`, then those that only serve to judge the scale."""
        others = [gene for reference in self.scale_references for gene in reference.genes]
        return list(dict.fromkeys(self.genes + others))

    @property
    def typical(self) -> Typical:
        """Of each of `genes_to_read`."""
        known: dict[str, tuple[float, float]] = {}
        for each in self.scale_references:
            known |= zip(each.genes, zip(each.mean, each.spread, strict=True), strict=True)
        known |= zip(self.genes, zip(self.mean, self.sd, strict=True), strict=True)
        return Typical(*np.reshape([known[gene] for gene in self.genes_to_read], (-1, 2)).T)


def freeze(method: str, result: Result, cohort: Cohort) -> FrozenModel:
    """Join a fit on the whole cohort with what the cohort says of new samples."""
    fitted, data, outcome = result.model, cohort.data, cohort.data.outcome
    model, coding = _with_needed_inputs(fitted, cohort.coding)
    genes = cohort.names_of(fitted.genes).tolist()
    values = as_one_platform(data.expression[fitted.genes], outcome)
    mean, sd = means_and_sds(values)
    if model.sums_to_zero:
        sd = means_and_sds(without_sample_offsets(values))[1]
    references, trace = [], None
    if genes:
        whole = some_genes(cohort, np.arange(len(cohort.genes)))
        references = [scale_reference(*whole), scale_reference(values, genes)]
        ids = {*cohort.samples, *cohort.patients, *(i for part in cohort.parts for i in part.ids)}
        trace = TrainingTrace.of(values, model.reach, outcome, ids)
    return FrozenModel(
        method=method,
        model=model,
        genes=genes,
        mean=mean,
        sd=sd,
        selected=np.searchsorted(fitted.genes, result.selected),
        coefficients=result.coefficients,
        coding=coding,
        scale_references=list(filter(None, references)),
        pattern=pattern_reference(values, genes, outcome),
        score_range=ScoreRange.of(model.score_of_genes(values)) if genes else None,
        covariate_references=covariate_references(coding, data.covariates),
        classes=cohort.classes,
        horizon=outcome.horizon,
        time_scale=cohort.time_scale,
        simulated=cohort.simulated,
        symbols=cohort.symbols,
        trace=trace,
    )


def some_genes(cohort: Cohort, rows: Indices) -> tuple[Floats, list[str]]:
    """Return the values and names of enough of these rows to know a training cohort's platform."""
    rows = evenly_spaced(rows, MOST_GENES)
    values = as_one_platform(cohort.data.expression[rows], cohort.data.outcome)
    return values, cohort.names_of(rows).tolist()


def _with_needed_inputs(model: Model, coding: Coding) -> tuple[Model, Coding]:
    """Leave out what the score does not use, so that new samples need not have it."""
    model = replace(model, genes=np.arange(len(model.genes)))
    if not model.covariate_weights.any():
        none = model.covariate_weights[:0]
        model = replace(model, covariate_weights=none, covariate_fill=np.empty(0))
        coding = replace(coding, covariates=[])
    if not len(model.genes):
        coding = replace(coding, normalisation_genes=[], profile=[])
    return model, coding
