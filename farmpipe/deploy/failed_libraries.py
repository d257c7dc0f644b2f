"""Find the new samples whose library or assay failed, and which must get no score."""

import numpy as np

from farmpipe.cohorts.audit.libraries import failed_libraries, sample_floors
from farmpipe.cohorts.new_samples import NewSamples
from farmpipe.cohorts.values.expression import log_expression
from farmpipe.core.rows import evenly_spaced
from farmpipe.deploy.frozen import FrozenModel

_FILE_GENES = 5000
"""So many show a failed library as well as all would."""
_SURE_SDS = 3.0
"""A gene whose mean lies this far above the floor is detected in at least nine of ten training
samples, by Cantelli's inequality."""
_MOST_LOST = 1 / 3
"""Of such genes, plus the root of their number for chance. No sound real sample lacked as many."""


def failures(frozen: FrozenModel, new: NewSamples) -> list[str]:
    """Say for each sample why it is a failed library, or nothing if it is sound.

    The training cohort judges each sample by itself. A whole matrix also judges by its other
    samples, on genes that the model does not know.
    """
    if not frozen.genes:
        return [""] * len(new.samples)
    (mean, sd), floors = frozen.typical, sample_floors(new.expression)
    is_sure = ((mean - _SURE_SDS * sd)[:, None] > floors) & ~np.isnan(new.expression)
    lost, sure = np.sum(is_sure & (new.expression == floors), axis=0), is_sure.sum(axis=0)
    rows, scale = evenly_spaced(np.arange(len(new.matrix.genes)), _FILE_GENES), new.coding.scale
    logs = log_expression(
        new.matrix, rows, np.arange(len(new.samples)), "linear" if scale == "counts" else scale
    )
    reasons = [""] * len(new.samples)
    for sample in np.flatnonzero(failed_libraries(logs)):
        reasons[sample] = "it detects far fewer genes than the other samples, or is unlike them"
    for sample in np.flatnonzero(lost > _MOST_LOST * sure + np.sqrt(sure)):
        share = lost[sample] / sure[sample]
        reasons[sample] = f"it lacks {share:.0%} of the genes that training samples detect"
    return reasons
