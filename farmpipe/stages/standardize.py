"""Standardise the genes of the whole cohort."""

from farmpipe.core.dataset import check_enough_to_fit
from farmpipe.preprocess.standardize import standardize_training
from farmpipe.storage.cohorts import read_cohort
from farmpipe.storage.preprocessing import write_standardized


def standardize_cohort(*, cohort: str, standardized: str, robust: bool) -> None:
    data = read_cohort(cohort).data
    check_enough_to_fit(data)
    write_standardized(standardized, standardize_training(data, robust))
