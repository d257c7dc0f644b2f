"""A frozen model on the samples of another platform, and the model that a line makes of it.

A platform adds its own offset to each gene, which moves every score by one constant, and it may
compress or stretch them all. So the weights keep their ratios, and a line is fitted to the score.
The scores of several classes share its slope, and each has its own intercept.
"""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask, PerScore
from farmpipe.core.cohort import Coding
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Outcome
from farmpipe.core.rows import means_and_sds, medians, varying
from farmpipe.core.text import listing
from farmpipe.core.transforms import LAST_CYCLE
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.deploy.references.scale import ScoreRange, level_reference
from farmpipe.deploy.references.trace import Origin

REVERSED = (
    "They run the wrong way, as if the scale were reversed: give --scale ct for Ct or ΔCt values, "
    "and --scale log for log expression or −ΔCt."
)
_FEWEST_TO_JUDGE = 10
"""Dead assays are sought only among so many samples. A smaller file is refused anyway."""
_MOST_DELTA_CT = 10.0
"""Raw cycles have a higher median, and differences of cycles a lower one."""


class Transferred(NamedTuple):
    frozen: FrozenModel
    report: list[str]
    """Sentences on the agreement, and on what was changed."""


class NewPlatform:
    """Samples of another platform, with the two parts of their scores before the transfer."""

    def __init__(
        self, frozen: FrozenModel, expression: Floats, covariates: Floats, coding: Coding
    ) -> None:
        """`expression` has a row for each of `frozen.genes_to_read`, and was read by `coding`."""
        self.frozen, self._expression, self._covariates = frozen, expression, covariates
        self._coding = coding
        old, self._values = frozen.model, expression[: len(frozen.genes)]
        self._mean = means_and_sds(self._values)[0]
        moves = np.nan_to_num(self._mean - frozen.mean)
        fills_low = old.fills_low and coding.scale == frozen.coding.scale
        self._model = replace(
            old,
            weights=np.where(np.isnan(self._mean), 0.0, old.weights.T).T,
            center=old.center + moves,
            fill=(old.fill if fills_low else old.center) + moves,
            fills_low=fills_low,
        )
        self.of_genes = self._model.score_of_genes(self._values)
        """(n,) the scores with every covariate at its mean."""
        self._at_covariate_means = old.covariate_fill @ old.covariate_weights
        self.of_covariates = old.covariate_score(covariates) - self._at_covariate_means
        """(n,) what the samples' own covariates add to those."""

    def take(self, samples: Indices) -> "NewPlatform":
        """Return these samples alone."""
        expression, covariates = self._expression[:, samples], self._covariates[:, samples]
        return NewPlatform(self.frozen, expression, covariates, self._coding)

    def origin(self, outcome: Outcome, ids: list[str]) -> Origin:
        """Say whether these samples trained the model, as far as its file can tell."""
        if self.frozen.trace is None:
            return Origin("unknown", "This model file is too old to recognise its training samples")
        return self.frozen.trace.judge(self._values, outcome, ids)

    def transferred(self, shift: PerScore, slope: float, source: str) -> FrozenModel:
        """Return the model whose score here is shift + slope × `of_genes` + `of_covariates`.

        `source` says what gave that line.
        """
        frozen, model, at_means = self.frozen, self._model, self._at_covariate_means
        intercept = shift + slope * (model.intercept + at_means) - at_means
        weights, spread = slope * model.weights, model.spread / slope
        pattern, sd = frozen.pattern, frozen.sd / slope
        if pattern:
            pattern = pattern.on_platform_of(self._values[np.isin(frozen.genes, pattern.genes)])
        reference, scale = level_reference(self._values, frozen.genes, sd), self._coding.scale
        return replace(
            frozen,
            model=replace(model, intercept=intercept, weights=weights, spread=spread),
            mean=self._mean,
            sd=sd,
            coding=self._coding,
            scale_references=[reference] if reference else [],
            pattern=pattern,
            score_range=_covering(shift + slope * self.of_genes, training_range(frozen).width),
            transfer=f"The model is calibrated for a platform of scale {scale}, on {source}.",
        )


def training_range(frozen: FrozenModel) -> ScoreRange:
    """Return the range of the model's scores, and refuse a model that cannot be transferred."""
    if not frozen.genes:
        raise InputError(
            f"The {frozen.method} model uses no gene, so it is the same on every platform. "
            "Calibrate another of the study's models, such as panel.parquet."
        )
    if frozen.score_range is None:
        raise InputError(
            "This model file is of an earlier format, which lacks what calibration needs. Run "
            "the study again, and calibrate the model that it writes."
        )
    return frozen.score_range


def working_genes(frozen: FrozenModel, values: Floats, scale: str, absent: Mask) -> Floats:
    """Refuse a selected gene whose assay gives no signal, and blank other genes that are constant.

    Such a gene's offset would be that of a dead assay, and move every score once the assay works.
    `values` has a row for each of `frozen.genes`, and `absent` marks those that the file lacks.
    """
    if values.shape[1] < _FEWEST_TO_JUDGE:
        return values
    floor = np.fmin.reduce(values, axis=1, keepdims=True)
    if scale == "ct":
        floor = np.fmax(floor, 0.0)  # A run may go on beyond the usual last cycle.
        cycles = LAST_CYCLE - values
        is_delta = medians(medians(cycles)[None])[0] < _MOST_DELTA_CT
        absent = absent | (is_delta & np.all(cycles == 0, axis=1))  # The reference gene of ΔCt.
    is_dead = ~absent & (np.mean(values > floor, axis=1) < 0.5)
    if dead := list(compress(frozen.selected_genes, is_dead[frozen.selected])):
        names = (f"{frozen.symbols[g]} ({g})" if g in frozen.symbols else g for g in dead)
        raise InputError(
            f"Constant, or undetermined in most of the {values.shape[1]} samples: "
            f"{listing(names, 10)}. A model calibrated so would be wrong wherever such a gene is "
            "detected. Repair its assay and measure again, or replace it: tables/substitutes.tsv "
            "has the best substitutes for a panel's genes. Name it in panel.exclude, and run again."
        )
    return np.where((is_dead & ~varying(values))[:, None], np.nan, values)


def _covering(score: Floats, width: PerScore) -> ScoreRange:
    """Return what any range of this width covers if it holds these scores, which may be alike."""
    low, high = ScoreRange.of(score)
    return ScoreRange(np.minimum(low, high - width), np.maximum(high, low + width))
