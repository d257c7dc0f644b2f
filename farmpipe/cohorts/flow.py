"""Keeping count of the samples or genes that are left out, and why."""

from collections.abc import Iterable, Sequence

import numpy as np

from farmpipe.core.cohort import Exclusion
from farmpipe.core.text import listing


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
