"""The cut-off that turns a score into a call."""

from dataclasses import dataclass, replace
from typing import Literal

from farmpipe.core.arrays import Floats, Mask

Target = Literal["sensitivity", "specificity", "risk"]
"""What a cut-off is chosen for: a key of the config's `decision`."""


@dataclass(frozen=True)
class Cutoff:
    """A sample whose score is at least `score` is called positive."""

    score: float
    target: Target
    wanted: float
    """The sensitivity, specificity or risk that was asked for."""
    prevalence: float
    """The share of positives, or of events by the horizon, at which the model's risks hold."""
    spread: float | None = None
    """The SD of the scores of the class whose right calls are asked for, where it is known."""

    def calls(self, score: Floats) -> Mask:
        """Mark the scores that are called positive."""
        return score >= self.score

    def moved(self, shift: float, prevalence: float) -> "Cutoff":
        """Return the cut-off for a model whose scores moved by `shift` to suit another prevalence.

        Sensitivity and specificity do not depend on the prevalence, so their cut-off moves with
        the scores. One for a risk stays at it.
        """
        score = self.score if self.target == "risk" else self.score + shift
        return replace(self, score=score, prevalence=prevalence)
