"""Which credible sets may be reported. Applying a false discovery rate needs no sampling."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Columns
from farmpipe.core.fits.classes import CLASS

MOST_GENES = 10
"""A set holds at most so many genes. A longer list would say little about any of them."""
LEAST_CORRELATION = 0.5
"""Every two genes of a set have this absolute correlation, as is customary (Wang et al. 2020)."""
LEAST_PROBABILITY = 0.5
"""A set must be likelier than not to hold a true gene, however sure the other sets are."""


class ReportedSet(NamedTuple):
    genes: np.ndarray
    """The most probable first."""
    probability: float
    """That at least one of them acts on the outcome."""
    of_class: str | None = None
    """The one of several classes that they tell from the rest."""


def reported_sets(tables: Mapping[str, Columns], fdr: float) -> list[ReportedSet]:
    """Return the best sets, for as long as their mean chance of being false stays within `fdr`.

    A set on which the chains disagree is passed over.
    """
    sets, members = tables["sets"], tables["members"]
    agreed = np.asarray(sets["agreed"], dtype=bool)
    numbers, probabilities = sets["set"][agreed], sets["probability"][agreed]
    allowed = np.cumsum(1 - probabilities) <= fdr * np.arange(1, len(numbers) + 1)
    classes = dict(zip(sets["set"], sets[CLASS], strict=True)) if CLASS in sets else {}
    return [
        ReportedSet(
            members["gene"][members["set"] == number], float(probability), classes.get(number)
        )
        for number, probability in zip(numbers[allowed], probabilities[allowed], strict=True)
    ]
