"""False discovery rates of many tests."""

import numpy as np

from farmpipe.core.arrays import Floats


def benjamini_hochberg(p: Floats) -> Floats:
    """Return the q-values. Libraries that have them take longer to import than this stage runs."""
    descending = np.argsort(-p)
    q = np.empty(len(p))
    q[descending] = np.minimum.accumulate(p[descending] * len(p) / np.arange(len(p), 0, -1))
    return q
