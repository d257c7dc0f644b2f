"""The words that the config, the commands and the Python interface all take."""

import math
from typing import Literal

Scale = Literal["log", "linear", "counts", "ct", "as_is"]
"""`as_is` is `log` without the search for a floor. A cohort's `Coding` has it as `log`."""
Axis = Literal["rows", "columns"]
Standardize = Literal["training", "cohort"]
"""Whose means and SDs place new samples: those of training, or their own cohort's."""
Patients = Literal["new", "training"]
"""Whether the samples given to `farmpipe calibrate` were among those that trained the model."""
TimeUnit = Literal["days", "weeks", "months", "years"]

DAYS = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}

_SAME_TIME = 0.02
"""Two horizons this close are one, as 1,825 days and five years are."""


def is_same_time(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_SAME_TIME)
