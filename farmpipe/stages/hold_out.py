"""Train without some of the samples, and score those."""

from collections.abc import Sequence

from farmpipe.config.analysis import SplitSettings
from farmpipe.core.arrays import Map
from farmpipe.evaluation.splits import Splitter, cohort_splits
from farmpipe.methods.compared.fixed_scores import FixedScores
from farmpipe.methods.held_out import train_and_score
from farmpipe.methods.random_genes import score_random_sets
from farmpipe.methods.references import RandomGenes
from farmpipe.methods.registry import StoredMethod
from farmpipe.methods.study_rows import Design, job_rows
from farmpipe.storage.cohorts import read_cohort, read_gene_lists, read_signatures
from farmpipe.storage.tables import RANDOM_SETS


def evaluate_splits(
    *,
    cohort: str,
    batch: str,
    methods: Sequence[StoredMethod],
    start: int,
    stop: int,
    settings: SplitSettings,
    cutoff_seed: int | None = None,
    lists: str | None = None,
    apply: Map = map,
) -> None:
    """Train on each split of a range, and score the samples that it held out."""
    rows = job_rows(methods, read_gene_lists(lists))
    loaded = read_cohort(cohort)
    splitter = Splitter(loaded.data, settings)
    splits = {index: splitter.split(index) for index in range(start, stop)}
    train_and_score(loaded, rows, splits, cutoff_seed, apply).write(batch)


def leave_out(
    *,
    cohort: str,
    predictions: str,
    methods: Sequence[StoredMethod],
    lists: str | None = None,
    apply: Map = map,
) -> None:
    """Train without each cohort in turn, and score the cohort that was left out."""
    rows = job_rows(methods, read_gene_lists(lists))
    loaded = read_cohort(cohort)
    train_and_score(loaded, rows, cohort_splits(loaded.data), apply=apply).write(predictions)


def random_genes(
    *,
    cohort: str,
    scores: str,
    row: RandomGenes,
    subject: Design | None,
    signatures: Sequence[str],
    splits: int,
    settings: SplitSettings,
    apply: Map = map,
) -> None:
    """Weight random gene sets in each split and without each cohort, and score the rest.

    A primary signature, which is among the rows of `subject`, gives the sets their size.
    """
    loaded = read_cohort(cohort)
    if subject:
        rows = subject.with_signatures(read_signatures(signatures))
        row = rows.among(FixedScores(loaded.data).usable).random
    if not row.is_fitted:  # Sets with fixed weights need no job.
        RANDOM_SETS.results({}, {"sets": 0}).write(scores)
        return
    splitter = Splitter(loaded.data, settings)
    drawn = {index: splitter.split(index) for index in range(splits)}
    left_out = cohort_splits(loaded.data) if loaded.cohort_names else {}
    score_random_sets(loaded, row, drawn, left_out, apply).write(scores)
