"""Train on each split of a range, and score the samples that it held out."""

from collections.abc import Sequence

from farmpipe.config.analysis import SplitSettings
from farmpipe.evaluation.splits import Splitter
from farmpipe.methods.base import Method
from farmpipe.methods.held_out import Map, train_and_score
from farmpipe.storage.cohorts import read_cohort
from farmpipe.storage.gene_lists import read_gene_lists


def evaluate_splits(
    *,
    cohort: str,
    batch: str,
    methods: Sequence[Method],
    indices: range,
    settings: SplitSettings,
    cutoff_seed: int | None = None,
    lists: str | None = None,
    apply: Map = map,
) -> None:
    methods = [method.with_lists(read_gene_lists(lists)) for method in methods]
    loaded = read_cohort(cohort)
    splitter = Splitter(loaded.data, settings)
    splits = {index: splitter.split(index) for index in indices}
    train_and_score(loaded, methods, splits, cutoff_seed, apply).write(batch)
