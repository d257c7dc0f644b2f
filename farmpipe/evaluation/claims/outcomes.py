"""The correction of findings for the number of a study's outcomes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from farmpipe.evaluation.measures.intervals import ALPHA
from farmpipe.inference.q_values import benjamini_hochberg


class Correction(NamedTuple):
    q: float | None
    """Benjamini and Hochberg's. An outcome that could not be tested has none."""
    tested: int
    """How many outcomes could be."""

    @property
    def is_passed(self) -> bool:
        return self.q is not None and self.q < ALPHA

    def __str__(self) -> str:
        outcomes = "1 outcome" if self.tested == 1 else f"{self.tested:,} outcomes"
        return f"the correction for testing {outcomes} (q = {self.q:.2g})"


def corrections(p_values: Mapping[str, float | None]) -> dict[str, Correction]:
    """Return the correction of each outcome, by the keys of their p-values."""
    tested = {name: p for name, p in p_values.items() if p is not None}
    q_values = benjamini_hochberg(np.array(list(tested.values()))).tolist()
    found = dict(zip(tested, q_values, strict=True))
    return {name: Correction(found.get(name), len(tested)) for name in p_values}
