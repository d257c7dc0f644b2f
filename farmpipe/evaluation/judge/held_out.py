"""What every origin of scores hands to the judge."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from farmpipe.core.arrays import Mask
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.evaluation.measures.comparison import Comparison
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.methods.base import Method
from farmpipe.storage.tables import Basis


@dataclass(frozen=True)
class HeldOut:
    """Scores of samples whose outcomes had no part in them, with a way to get intervals."""

    cohort: Cohort
    basis: Basis
    methods: Sequence[Method]
    predictions: Mapping[str, Predictions]
    comparison: Comparison
    """On all samples. It also has the random genes."""
    among: Callable[[Mask, Collection[str]], Comparison]
    """Compares some of the methods on some of the samples."""
    random_share: Callable[[str], float | None]
    """Gives the share of the random sets that do as well as a method."""
    obstacle: str = ""
    """Why no gain counts here, whatever its size."""
    permutation_seed: int | None = None
    """Set where the models saw none of these outcomes, so that they can be permuted."""
    fixed: "HeldOut | None" = None
    """The same cohort's scores by the rows that learn no weights, on all of its samples."""

    @property
    def data(self) -> Dataset:
        return self.cohort.data

    @property
    def inflation(self) -> float:
        """What the variance of a trained score's effect is multiplied by."""
        return self.comparison.resampling.variance_inflation

    def of(self, *methods: str) -> "HeldOut":
        """Return where these methods' own scores are judged: on all samples, if all are fixed."""
        if self.fixed and self.fixed.predictions.keys() >= set(methods):
            return self.fixed
        return self

    def has(self, method: str) -> bool:
        return method in self.of(method).predictions

    def compared(self, samples: Mask, methods: Collection[str]) -> Comparison:
        return self.comparison if samples.all() else self.among(samples, methods)
