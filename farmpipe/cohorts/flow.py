"""Keeping count of the samples or genes that are left out, and why."""

from collections.abc import Iterable, Sequence

import numpy as np

from farmpipe.core.cohort import Exclusion
from farmpipe.core.text import listing
from farmpipe.preprocess.screening import Screening


class Flow:
    """A list of names that shrinks with each `drop`, and the record of those steps."""

    def __init__(
        self, start: str, names: Sequence[str], order: Iterable[int] | None = None
    ) -> None:
        self._all_names = names
        self.kept = np.fromiter(range(len(names)) if order is None else order, np.intp)
        """The positions in the file of those that are left."""
        self.steps = [Exclusion(start, 0, len(names))]

    @property
    def names(self) -> list[str]:
        return [self._all_names[position] for position in self.kept]

    def drop(self, reason: str, is_dropped: Iterable[bool]) -> None:
        """Leave out the marked names. `is_dropped` has an entry for each that is left."""
        dropped = np.fromiter(is_dropped, bool, len(self.kept))
        if dropped.any():
            examples = listing(self._all_names[i] or "(no id)" for i in self.kept[dropped])
            self.kept = self.kept[~dropped]
            self.steps.append(Exclusion(reason, int(dropped.sum()), len(self.kept), examples))

    def summary(self) -> str:
        return "; ".join(f"{step.reason}: {step.removed or step.left:,}" for step in self.steps)


def count_unfit(genes: Flow, screening: Screening) -> list[str]:
    """Count in the flow the genes that a fit on all samples drops, and return a note on them.

    The matrix keeps those genes, since each split decides for itself.
    """
    left = np.ones(len(genes.kept), dtype=bool)
    for reason, is_unfit in (
        ("Mostly missing", screening.mostly_missing),
        ("Hardly expressed", screening.hardly_expressed),
        ("Constant", screening.constant),
    ):
        genes.drop(reason, is_unfit[left])
        left &= ~is_unfit
    if left.all():
        return []
    return [
        "The genes analysed are those of a fit on all samples. Each split decides anew which "
        "are mostly missing, hardly expressed or constant."
    ]
