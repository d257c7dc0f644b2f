"""Find the genes of an entry of `compare` in the training cohort."""

from dataclasses import replace

import numpy as np

from farmpipe.config.compare import CompareEntry
from farmpipe.core.dataset import Dataset
from farmpipe.core.gene_lists import GeneLists
from farmpipe.deploy.signatures import match_signatures
from farmpipe.inference.score_test import score_test
from farmpipe.methods.compared.fixed_scores import FixedScores, per_sd
from farmpipe.methods.compared.rows import Signature
from farmpipe.readers.digests import UNPLANNED, PlannedFiles, unchanged
from farmpipe.storage.cohorts import read_annotation, read_cohort, write_gene_lists


def match_compared(
    *,
    cohort: str,
    annotation: str | None,
    lists: str,
    entry: CompareEntry,
    subject: str | None = None,
    planned: PlannedFiles = UNPLANNED,
) -> None:
    """Write the entry's signatures.

    `subject` is given for sets whose scores are fixed, as that of the primary row is. It names that
    row, and no other set then needs held-out fits. The entry's own name stands for its strongest.
    """
    named = read_cohort(cohort).with_symbols(read_annotation(annotation))
    with unchanged(planned):
        matched = match_signatures(entry, named)
    if subject is not None:
        matched = with_subject(matched, entry.name, subject, named.data)
    write_gene_lists(lists, matched)


def with_subject(sets: GeneLists, entry: str, subject: str, data: Dataset) -> GeneLists:
    """Mark the one set that needs fits, and choose it if `subject` is their whole `entry`."""
    if subject != entry:
        return sets._replace(fitted=(subject,))
    strongest = _strongest(sets, data)
    return sets._replace(subject=strongest, fitted=(strongest,))


def _strongest(sets: GeneLists, data: Dataset) -> str:
    """Name the set whose mean score follows the outcome most clearly, given the covariates."""
    scorer, known = FixedScores(data), np.flatnonzero(data.has_all_covariates())
    tested = replace(data, expression=data.expression[:0], counts={}).take(known)
    strengths = {}
    for row in Signature(name="", label="", is_mean=True).rows(sets):
        score = per_sd(scorer.of(row.among(scorer.usable)), data.outcome)
        strengths[row.name] = np.fmax(score_test(score[known], tested), -np.inf)
    return max(strengths, key=strengths.__getitem__)
