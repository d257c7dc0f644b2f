"""Fit a row of `compare` to the genes that a validation cohort has too, and score that cohort."""

from farmpipe.core.choices import Standardize
from farmpipe.deploy.refitting import refit_and_score
from farmpipe.methods.base import Method
from farmpipe.storage.cohorts import read_cohort
from farmpipe.storage.gene_lists import read_gene_lists


def refit_compared(
    *,
    cohort: str,
    validation: str,
    predictions: str,
    method: Method,
    standardize: Standardize,
    lists: str | None = None,
) -> None:
    training, new = read_cohort(cohort), read_cohort(validation)
    method = method.with_lists(read_gene_lists(lists))
    refit_and_score(method, training, new, standardize).write(predictions)
