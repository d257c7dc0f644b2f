"""What the splits, the left-out cohorts and a validation cohort each hand to the judge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from farmpipe.core.arrays import Mask
from farmpipe.core.dataset import Dataset
from farmpipe.evaluation.measures.comparison import Comparison
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.methods.base import Method


@dataclass(frozen=True)
class HeldOut:
    """Scores of samples that their models had not seen, with a way to get intervals."""

    data: Dataset
    methods: Sequence[Method]
    predictions: Mapping[str, Predictions]
    comparison: Comparison
    """On all samples. It also has the random genes."""
    among: Callable[[Mask], Comparison]
    """Compares the methods on some of the samples."""
    random_share: Callable[[str], float | None]
    """Gives the share of the random sets that do as well as a method."""
    obstacle: str = ""
    """Why no gain counts here, whatever its size."""
    permutation_seed: int | None = None
    """Set where the models saw none of these outcomes, so that they can be permuted."""

    def compared(self, samples: Mask) -> Comparison:
        return self.comparison if samples.all() else self.among(samples)

    @property
    def inflation(self) -> float:
        """What the variance of a trained score's effect is multiplied by."""
        return self.comparison.resampling.variance_inflation
