"""A cohort ready for analysis: arrays, with the names and facts that belong to them."""

from dataclasses import dataclass

from farmpipe.models.dataset import Dataset


@dataclass(frozen=True)
class Cohort:
    data: Dataset
    genes: list[str]
    samples: list[str]
