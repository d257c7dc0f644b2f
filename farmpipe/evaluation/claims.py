"""What a table of verdicts allows a study or a validation cohort to claim."""

from farmpipe.core.arrays import Columns
from farmpipe.methods.registry import SELECTORS


def winners(verdicts: Columns, reference: str = "baseline") -> list[str]:
    """The selectors that are clearly better than a reference row, best first."""
    rows = zip(verdicts["method"], verdicts["reference"], verdicts["clears"], strict=True)
    return [name for name, row, clears in rows if clears and row == reference and name in SELECTORS]


def supported(verdicts: Columns) -> list[str]:
    """The selectors that beat the baseline and, if there are any, the covariates alone.

    Covariates that do worse than chance are easy to beat, so one method must beat both.
    """
    if "clinical" not in set(verdicts["reference"]):
        return winners(verdicts)
    return [name for name in winners(verdicts) if name in winners(verdicts, "clinical")]
