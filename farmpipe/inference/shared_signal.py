"""Whether a study has no credible set because its signal is spread over many genes."""

import math
from collections.abc import Sequence

import numpy as np

from farmpipe.core.arrays import Columns
from farmpipe.inference.q_values import benjamini_hochberg
from farmpipe.inference.reported_sets import MOST_GENES, ReportedSet

_FALSE_DISCOVERY_RATE = 0.05
_MANY_GENES = 5 * MOST_GENES
"""Far more than a credible set can hold."""


def shared_signal(sets: Sequence[ReportedSet], association: Columns, has_rivals: bool) -> str:
    """Say that the signal is shared, if there is no set though many genes are associated.

    A signal that the factors carry shows only in the unadjusted tests. Those do not count where
    there are covariates or technical hurdles, which may be all that the genes follow.
    """
    if sets:
        return ""
    tests = {"": association["q"]}
    if not has_rivals:
        p = np.array([math.erfc(abs(z) / math.sqrt(2)) for z in association["unadjusted_z"]])
        tests[" before adjustment for the factors"] = benjamini_hochberg(p)
    for when, q in tests.items():
        count = len(set(association["gene"][q < _FALSE_DISCOVERY_RATE]))
        if count >= _MANY_GENES:
            return (
                f"The signal is shared among many genes: {count:,} are associated with the outcome"
                f"{when}, at a false discovery rate of {_FALSE_DISCOVERY_RATE:.0%}, and no "
                "credible set singles any out."
            )
    return ""
