"""One of several training cohorts, as it is read without regard to the others."""

from dataclasses import dataclass

from farmpipe.core.cohort import Cohort


@dataclass(frozen=True)
class Member:
    name: str
    cohort: Cohort
    """With all its own genes, and without covariates, which are coded over all cohorts."""
    cells: dict[str, list[str]]
    """The columns of its sample table, with numbers written in one way and "" where missing."""
    patient_labels: list[list[str]]
    """Each way in which its samples' patients are named, such as by `group` or by a barcode."""
    spare_genes: list[str]
    """The rows of its counts that follow those of `cohort.genes`."""
    lacking: list[str]
    """The columns that `group`, `batch` or `technical` names and that it does not have."""
    has_gene_list: bool
    """Whether `genes` chose its genes, so that their loss is no surprise."""
    matrix_file: str
