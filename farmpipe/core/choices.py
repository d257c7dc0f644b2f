"""The words that the config, the commands and the Python interface all take."""

from typing import Literal

Scale = Literal["log", "linear", "counts", "ct", "as_is"]
"""`as_is` is `log` without the search for a floor. A cohort's `Coding` has it as `log`."""
Axis = Literal["rows", "columns"]
Standardize = Literal["training", "cohort"]
"""Whose means and SDs place new samples: those of training, or their own cohort's."""
Patients = Literal["new", "training"]
"""Whether the samples that calibrate a model were among those that trained it."""
TimeUnit = Literal["days", "weeks", "months", "years"]
