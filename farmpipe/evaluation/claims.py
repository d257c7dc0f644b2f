"""What a table of verdicts allows a study or a validation cohort to claim."""

from farmpipe.core.arrays import Columns
from farmpipe.methods.base import Role
from farmpipe.methods.registry import BASELINE, CLINICAL


def winners(verdicts: Columns, reference: str = BASELINE.name) -> list[str]:
    """Return the selectors that are clearly better than a reference row, best first."""
    selectors = verdicts["role"] == Role.SELECTOR
    won = selectors & verdicts["clears"] & (verdicts["reference"] == reference)
    return list(verdicts["method"][won])


def supported(verdicts: Columns) -> list[str]:
    """Return the selectors that beat the baseline and, if there are any, the covariates alone.

    Covariates that do worse than chance are easy to beat, so one method must beat both.
    """
    if CLINICAL.name not in set(verdicts["reference"]):
        return winners(verdicts)
    return [name for name in winners(verdicts) if name in winners(verdicts, CLINICAL.name)]
