"""Whether a validation cohort has enough patients to test a model."""

import numpy as np

from farmpipe.core.dataset import Dataset

FEWEST_TO_TELL = 5
"""Events, or samples of the rarer class. With fewer, one patient decides the result."""


def too_few_to_tell(data: Dataset) -> str:
    """Say what these samples lack for a test, or nothing if they are enough."""
    rows = np.flatnonzero(data.has_all_covariates())
    counts = data.outcome.take(rows).independent_counts(data.group_codes()[rows])
    rarest = min(counts, key=counts.__getitem__)
    if counts[rarest] >= FEWEST_TO_TELL:
        return ""
    known = " whose covariates are known" if len(rows) < len(data) else ""
    return (
        f"A test takes {FEWEST_TO_TELL} independent {rarest}{known}, and it has {counts[rarest]}."
    )
