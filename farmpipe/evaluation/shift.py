"""How far a validation cohort's genes and factors lie from the training cohort's.

A shift is the difference of the means in training SDs, and a spread ratio the ratio of the SDs.
"""

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.missing import varying
from farmpipe.deploy.drift import gene_moments
from farmpipe.evaluation.metrics import ratio

_MOST_GENES = 5000


def shift(training: Floats, validation: Floats) -> Columns:
    """For the same variables, as rows, in two cohorts."""
    mean, spread = gene_moments(training)
    new_mean, new_spread = gene_moments(validation)
    return {"shift": ratio(new_mean - mean, spread), "spread_ratio": ratio(new_spread, spread)}


def shared_genes(training: Floats, validation: Floats) -> Indices:
    """Evenly spaced rows that vary in training and have values in the validation cohort."""
    rows = np.flatnonzero(varying(training) & ~np.isnan(np.fmax.reduce(validation, axis=1)))
    return rows[:: 1 + len(rows) // _MOST_GENES]


def factor_shift(training: Floats, validation: Floats, scores: Floats) -> Columns:
    """Project both cohorts on the loadings of the (k, n) training scores, and compare them."""
    mean, spread = gene_moments(training)
    old, new = (
        np.nan_to_num((values - mean[:, None]) / spread[:, None])
        for values in (training, validation)
    )
    projection = np.linalg.pinv(old @ scores.T / scores.shape[1])
    return {"factor": 1 + np.arange(len(scores))} | shift(projection @ old, projection @ new)
