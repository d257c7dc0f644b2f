"""Train without each cohort in turn, and score the cohort that was left out."""

from collections.abc import Sequence

from farmpipe.evaluation.splits import cohort_splits
from farmpipe.methods.base import Method
from farmpipe.methods.held_out import Map, train_and_score
from farmpipe.storage.cohorts import read_cohort
from farmpipe.storage.gene_lists import read_gene_lists


def leave_out(
    *,
    cohort: str,
    predictions: str,
    methods: Sequence[Method],
    lists: str | None = None,
    apply: Map = map,
) -> None:
    methods = [method.with_lists(read_gene_lists(lists)) for method in methods]
    loaded = read_cohort(cohort)
    train_and_score(loaded, methods, cohort_splits(loaded.data), apply=apply).write(predictions)
