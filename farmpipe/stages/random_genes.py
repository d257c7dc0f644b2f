"""Weight random sets of genes in each split and without each cohort, and score the test samples."""

from farmpipe.config.analysis import SplitSettings
from farmpipe.evaluation.splits import Splitter, cohort_splits
from farmpipe.methods.held_out import Map
from farmpipe.methods.random_genes import score_random_sets
from farmpipe.methods.references import RandomGenes
from farmpipe.storage.cohorts import read_cohort


def random_genes(
    *,
    cohort: str,
    scores: str,
    row: RandomGenes,
    splits: int,
    settings: SplitSettings,
    apply: Map = map,
) -> None:
    loaded = read_cohort(cohort)
    splitter = Splitter(loaded.data, settings)
    drawn = {index: splitter.split(index) for index in range(splits)}
    left_out = cohort_splits(loaded.data) if loaded.cohort_names else {}
    score_random_sets(loaded, row, drawn, left_out, apply).write(scores)
