"""Decide whether new samples are of a model's platform, and say what to do if they are not.

`predict`, validation cohorts and `check` all decide here. Each test catches files that the others
pass: the scale sees a common shift or another logarithm, the pattern sees gene offsets whatever the
shift, and the range of scores serves a model with too few genes for either.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.text import listing
from farmpipe.deploy.references.pattern import PatternReference
from farmpipe.deploy.references.scale import ScaleReference, ScoreRange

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


@dataclass(frozen=True)
class Comparison:
    """New samples beside what the samples that a model is for look like."""

    genes: Sequence[str]
    expression: Floats
    """(genes, n) of the new samples. It has the genes of both references."""
    scale: ScaleReference | None
    pattern: PatternReference | None
    any_offset: bool
    """Whether a sample's genes may lie at any common offset, as for weights that sum to zero."""
    pooled: bool
    """Whether several platforms trained the model, so that any on a log scale will do."""
    scores: tuple[ScoreRange, Floats] | None = None
    """Once there is a model: the range of its training scores, and the new samples' scores."""

    def mismatch(self) -> Mismatch | None:
        """Say how the samples, taken together, differ from the model's, if they plainly do."""
        if self.scale and (mismatch := self._of_expression(self.scale)):
            return mismatch
        if self.scores and not self.pooled:
            usual, scores = self.scores
            if finding := usual.objection(scores):
                return Mismatch(finding, can_be_ranked=True)
        return None

    def reversal(self) -> Mismatch | None:
        """Say that the samples fit only with the opposite sign, which standardising cannot mend."""
        if self.pooled or not (self.pattern and self.pattern.is_reversed(self._of(self.pattern))):
            return None
        finding = "The genes fit the model's platform only with the opposite sign"
        return Mismatch(finding, can_be_ranked=False, remedy=_OTHER_SIGN)

    def odd_samples(self) -> Mask:
        """Mark the samples whose expression alone lies much further off than `mismatch` asks."""
        odd = np.zeros(self.expression.shape[1], dtype=bool)
        for reference in None if self.any_offset else self.scale, self.pattern:
            if reference and not self.pooled:
                odd |= reference.odd_samples(self._of(reference))
        return odd

    def odd_scores(self) -> Mask:
        """Mark the samples whose score does so."""
        if self.scores is None or self.pooled:
            return np.zeros(self.expression.shape[1], dtype=bool)
        usual, scores = self.scores
        return usual.odd_samples(scores)

    def doubts(self, samples: Sequence[str]) -> list[str]:
        """Return notes on what is unusual, though not plainly wrong."""
        if self.pattern is None or self.pooled:
            return []
        values, notes = self._of(self.pattern), []
        if self.pattern.is_doubtful(values):
            notes.append(
                "The genes lie unusually relative to each other. If the samples are of another "
                "platform than the model's, the scores are wrong: use `farmpipe calibrate`."
            )
        # Among the thousands of values of a dense score, a few are always wild, and do no harm.
        if self.any_offset and len(wild := np.argwhere(self.pattern.wild_values(values))):
            names = (f"{self.pattern.genes[gene]} in {samples[sample]}" for gene, sample in wild)
            notes.append(
                f"Far from what the sample's other genes suggest: {listing(names, 5)}. "
                "If such a measurement failed, the score is wrong: repeat it, or leave it empty."
            )
        return notes

    def _of_expression(self, scale: ScaleReference) -> Mismatch | None:
        values = self._of(scale)
        if self.pooled:
            span = np.nanmax(values) - np.nanmin(values)
            if span > _WIDEST_LOGS > np.ptp(scale.mean):
                return Mismatch(f"The values span {span:.3g}, more than logs do", False)
            return None
        if reversal := self.reversal():
            return reversal
        if scale.look_z_scored(values):
            return Mismatch("The samples look z-scored, unlike the training cohort", False)
        finding = None if self.any_offset else scale.objection(values)
        if self.pattern and not finding:
            finding = self.pattern.objection(self._of(self.pattern))
        return Mismatch(finding, scale.vary_alike(values)) if finding else None

    def _of(self, reference: ScaleReference | PatternReference) -> Floats:
        """Return the new samples' values of the reference's genes."""
        return self.expression[[self._rows[gene] for gene in reference.genes]]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {gene: row for row, gene in enumerate(self.genes)}
