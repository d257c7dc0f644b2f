"""How far a validation cohort's genes and factors lie from the training cohort's.

A shift is the difference of the means in training SDs, and a spread ratio the ratio of the SDs.
"""

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.rows import evenly_spaced, has_values, means_and_sds, ratio, varying, z_scores

_MOST_GENES = 5000
"""Enough to project the factors, and few enough to copy in float64."""


def shift(training: Floats, validation: Floats) -> pd.DataFrame:
    """Return the shift and the spread ratio of each row of two cohorts' matrices."""
    mean, spread = means_and_sds(training)
    new_mean, new_spread = means_and_sds(validation)
    return pd.DataFrame(
        {"shift": ratio(new_mean - mean, spread), "spread_ratio": ratio(new_spread, spread)}
    )


def shared_genes(training: Floats, validation: Floats) -> Indices:
    """Return evenly spaced rows that vary in training and have values in the other cohort."""
    rows = np.flatnonzero(varying(training) & has_values(validation))
    return evenly_spaced(rows, _MOST_GENES)


def factor_shift(training: Floats, validation: Floats, scores: Floats) -> pd.DataFrame:
    """Project both cohorts on the loadings of the (k, n) training scores, and compare them."""
    mean, spread = means_and_sds(training)
    old, new = (z_scores(values, mean, spread) for values in (training, validation))
    projection = np.linalg.pinv(old @ scores.T / scores.shape[1])
    return shift(projection @ old, projection @ new).assign(factor=1 + np.arange(len(scores)))
