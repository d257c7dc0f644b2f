"""Decide whether new samples are of a model's platform, and say what to do if they are not.

`predict`, validation cohorts and `check` all decide here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Mask, PerScore
from farmpipe.deploy.drift import ScaleReference
from farmpipe.deploy.pattern import PatternReference

LEAST_SAMPLES = 20
"""For standardising a cohort by its own means and SDs."""
_REMEDY = (
    "Check the scale (--scale, or `scale` in a validation entry): log, linear, counts or ct. For "
    "another platform or normalisation, make a model for it with `farmpipe calibrate`. To only "
    f"rank {LEAST_SAMPLES} or more samples, use --standardize cohort (`standardize: cohort`)."
)
_OTHER_SIGN = (
    "Set --scale (`scale` in a validation entry) to ct for Ct or ΔCt values, and to log for log "
    "expression or −ΔCt."
)
_RANKED_ONLY = (
    "Scores still rank the samples, so the cohort gets its verdict, but no absolute risk, call or "
    "calibration. For those, make a model for its platform with `farmpipe calibrate`."
)
POOLED = (
    "A model of several cohorts has no platform's intercept. Its scores rank samples of one "
    "platform, and give no absolute risk, call or predicted value until `farmpipe calibrate` has "
    "fitted it to samples with outcomes from that platform."
)

_WIDEST_LOGS = 40.0
"""No instrument spans 2 to this power."""
_SCORE_MARGIN = 0.5
"""Of the range of training scores: how far beyond either end a new score may lie."""
_ODD_SCORE_MARGIN = 0.75
"""The same for one sample among others, since a file has many chances."""


class Mismatch(NamedTuple):
    """How samples differ from the model's platform."""

    finding: str
    can_be_ranked: bool
    """Whether only the genes' offsets differ, which moves all scores alike."""
    remedy: str = _REMEDY

    @property
    def warning(self) -> str:
        """What a validation cohort is told."""
        return f"{self.finding}. {_RANKED_ONLY}" if self.can_be_ranked else self.refusal

    @property
    def refusal(self) -> str:
        return (
            f"{self.finding}, so the samples are on another scale or platform, and their scores "
            f"would be wrong. {self.remedy}"
        )


class ScoreRange(NamedTuple):
    """The scores that the genes gave in training, with covariates at their means."""

    low: PerScore
    high: PerScore

    @classmethod
    def of(cls, score: Floats) -> "ScoreRange":
        return cls(score.min(axis=0), score.max(axis=0))

    @property
    def width(self) -> PerScore:
        return self.high - self.low

    @property
    def limits(self) -> tuple[PerScore, PerScore]:
        """The scores beyond which a sample is one of `odd_samples`."""
        margin = _ODD_SCORE_MARGIN * self.width
        return self.low - margin, self.high + margin

    def objection(self, score: Floats) -> str | None:
        """Say that the median score lies far outside, if it does."""
        median = np.median(score, axis=0, keepdims=True)
        if not (is_beyond := self._beyond(median, _SCORE_MARGIN)).any():
            return None
        typical, low, high = (np.ravel(each)[is_beyond.argmax()] for each in (median, *self))
        return (
            f"A typical score is {typical:.3g}, far outside the training range of {low:.3g} to "
            f"{high:.3g}"
        )

    def odd_samples(self, score: Floats) -> Mask:
        """Mark the scores that lie, each by itself, further out than `objection` asks."""
        return np.count_nonzero(self._beyond(score, _ODD_SCORE_MARGIN), axis=1) > 0

    def _beyond(self, score: Floats, margin: float) -> Mask:
        """Return (n, scores) marks. A class that has no gene has no range to leave."""
        is_beyond = abs(score - (self.low + self.high) / 2) > (0.5 + margin) * self.width
        return np.reshape(is_beyond & (self.width > 0), (len(score), -1))


@dataclass(frozen=True)
class Measured:
    """New samples' log expression, by the names of the genes."""

    genes: Sequence[str]
    expression: Floats

    def of(self, reference: ScaleReference | PatternReference) -> Floats:
        """Return the rows of the reference's genes."""
        return self.expression[[self._rows[gene] for gene in reference.genes]]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {gene: row for row, gene in enumerate(self.genes)}


class Platform(NamedTuple):
    """What the samples that a model is for look like."""

    scale: ScaleReference | None
    pattern: PatternReference | None
    any_offset: bool
    """Whether a sample's genes may lie at any common offset, as for weights that sum to zero."""
    pooled: bool
    """Whether several platforms trained the model, so that any on a log scale will do."""

    def mismatch(self, new: Measured) -> Mismatch | None:
        """Say how the samples, taken together, differ from these, if they plainly do."""
        if self.scale is None:
            return None
        values = new.of(self.scale)
        if self.pooled:
            span = np.nanmax(values) - np.nanmin(values)
            if span > _WIDEST_LOGS > np.ptp(self.scale.mean):
                return Mismatch(f"The values span {span:.3g}, more than logs do", False)
            return None
        if reversal := self.reversal(new):
            return reversal
        if self.scale.look_z_scored(values):
            return Mismatch("The samples look z-scored, unlike the training cohort", False)
        finding = None if self.any_offset else self.scale.objection(values)
        if self.pattern and not finding:
            finding = self.pattern.objection(new.of(self.pattern))
        return Mismatch(finding, self.scale.vary_alike(values)) if finding else None

    def reversal(self, new: Measured) -> Mismatch | None:
        """Say that the samples fit only with the opposite sign, which standardising cannot mend."""
        if self.pooled or not (self.pattern and self.pattern.is_reversed(new.of(self.pattern))):
            return None
        finding = "The genes fit the model's platform only with the opposite sign"
        return Mismatch(finding, can_be_ranked=False, remedy=_OTHER_SIGN)

    def odd_samples(self, new: Measured) -> Mask:
        """Mark the samples that lie, each by itself, much further off than `mismatch` asks."""
        odd = np.zeros(new.expression.shape[1], dtype=bool)
        if self.pooled:
            return odd
        if self.scale and not self.any_offset:
            odd |= self.scale.odd_samples(new.of(self.scale))
        if self.pattern:
            odd |= self.pattern.odd_samples(new.of(self.pattern))
        return odd
