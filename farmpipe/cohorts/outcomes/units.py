"""Telling whether two cohorts give a follow-up, a covariate or an outcome in different units.

Another unit multiplies both the size of the values and their spread. Another population seldom
does: children are far younger than adults, but their ages differ nearly as much.
"""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats

_LARGER = 5.0
"""Months and years differ by 12. Real cohorts of one disease differ by up to 2.6 in follow-up."""
_MORE_SPREAD = 3.0
_FEWEST = 5
"""Fewer values have no size or spread to judge."""


class Magnitude(NamedTuple):
    size: float
    spread: float

    @classmethod
    def of(cls, values: Floats) -> "Magnitude":
        """Summarise the values. Zero is the same in every unit, and is left out."""
        known = values[np.abs(values) > 0]
        if len(known) < _FEWEST:
            return cls(0, 0)
        return cls(float(np.median(np.abs(known))), float(np.ptp(np.quantile(known, [0.1, 0.9]))))

    def in_smaller_unit_than(self, other: "Magnitude") -> bool:
        """Tell whether these numbers are so much larger that their unit must be smaller."""
        is_larger = self.size > _LARGER * other.size and self.spread > _MORE_SPREAD * other.spread
        return is_larger and all(other)
