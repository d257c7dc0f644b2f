"""Random sets of genes as a row of the comparison, and the share that do as well as a method."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.cohort import Cohort
from farmpipe.core.errors import InputError
from farmpipe.core.fits.classes import from_rows
from farmpipe.core.outcomes import Outcome
from farmpipe.core.rows import has_values
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import RandomFacts

_TIE = 1e-9
"""Two values that differ by a smaller share are equal."""
_FEWEST_GENES = 5
"""Times a set's size. A cohort with fewer was likely measured for the signature under test."""


class SetValues(NamedTuple):
    resampled: dict[str, Floats]
    """Each metric's mean over the sets, and then its value in each resample."""
    each: dict[str, Floats]
    """Each metric of each set."""


def stored_scores(
    stored: Results[RandomFacts], table: str, outcome: Outcome
) -> dict[int, list[Floats]]:
    """Return each set's scores of the test samples, for each split that the table has."""
    rows = from_rows(stored.columns(table), len(outcome.targets()))
    return {
        int(index): np.split(rows["score"][rows["split"] == index], stored.facts["sets"])
        for index in np.unique(rows["split"])
    }


def check_enough_to_draw(size: int, shared: int, cohort: Cohort) -> None:
    """Refuse a validation cohort that has so few of the genes that no set of them is random."""
    is_measured = has_values(cohort.data.expression)
    if shared < _FEWEST_GENES * size and is_measured.mean() < 1 / 2:
        raise InputError(
            f"The cohort has only {shared} of the training genes, too few to draw {size} at random."
        )


def measure_sets(
    sets: Sequence[Callable[[Floats], Mapping[str, Floats]]], counts: Floats
) -> SetValues:
    """Measure the sets in a cohort, and in a bootstrap whose resamples they share out.

    Each of `sets` measures itself on rows of `counts`, of which the first is the cohort. A resample
    gives how far its set moves from its value there, so all together cost what one method does.
    """
    resampled: dict[str, Floats] = {}
    each: dict[str, Floats] = {}
    for position, measure in enumerate(sets):
        own = np.arange(1 + position, len(counts), len(sets))
        for metric, values in measure(counts[[0, *own]]).items():
            each.setdefault(metric, np.empty(len(sets)))[position] = values[0]
            resampled.setdefault(metric, np.zeros(len(counts)))[own] = values[1:] - values[0]
    return SetValues({metric: resampled[metric] + each[metric].mean() for metric in each}, each)


def share_as_good(metric: str, each: Floats, value: float) -> float | None:
    """Return the share of the sets whose metric is at least as good as this value, if known."""
    if np.isnan(value) or np.isnan(each).any():
        return None
    lead = value - each if METRICS[metric].lower_is_better else each - value
    return float(np.mean(lead >= -_TIE * abs(value)))
