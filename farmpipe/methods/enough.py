"""Refuse a cohort that is too small for any method to be fitted."""

import numpy as np

from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError


def check_enough_to_fit(data: Dataset) -> None:
    """Raise unless each kind of sample that a fit needs comes from enough patients."""
    groups, fewest = data.group_codes(), data.outcome.fewest_to_train
    for name, members in data.outcome.required_samples().items():
        if (patients := len(np.unique(groups[members]))) < fewest:
            has = f"{members.sum()}" + ("" if data.groups is None else f" in {patients} groups")
            raise InputError(
                f"Too few {name} to train on: the cohort has {has}, and a fit needs {fewest}."
            )
