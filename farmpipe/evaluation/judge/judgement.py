"""The one judge of held-out scores, whether splits, left-out cohorts or validation gave them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from farmpipe.core.arrays import Columns, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.evaluation.judge.added_value import compare_table
from farmpipe.evaluation.judge.hurdles import gains_on_references
from farmpipe.evaluation.measures.comparison import Comparison
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.methods.base import Method


@dataclass(frozen=True)
class HeldOut:
    """Scores of samples that their models had not seen, with a way to get intervals."""

    data: Dataset
    methods: Sequence[Method]
    predictions: Mapping[str, Predictions]
    comparison: Comparison
    """On all samples. It also has the random genes."""
    among: Callable[[Mask], Comparison]
    """Compares the methods on some of the samples."""
    random_share: Callable[[str], float | None]
    """Gives the share of the random sets that do as well as a method."""
    obstacle: str = ""
    """Why no gain counts here, whatever its size."""
    permutation_seed: int | None = None
    """Set where the models never saw any of these outcomes, so that they can be permuted."""


class Judgement(NamedTuple):
    tables: dict[str, pd.DataFrame]
    """`verdicts`, `differences`, `alternatives` and `compare`."""
    random_share: float | None


def judge(held_out: HeldOut, primary: str, listed: Mapping[str, Columns]) -> Judgement:
    """Set the methods against the references, each other, and the rows of `compare`.

    `listed` has the table of genes of each row of `compare`.
    """
    comparison, data = held_out.comparison, held_out.data

    def among(samples: Mask) -> Comparison:
        return comparison if samples.all() else held_out.among(samples)

    verdicts = gains_on_references(
        data, held_out.methods, primary, among, held_out.predictions, held_out.permutation_seed
    )
    verdicts["clears"] &= not held_out.obstacle
    tables = {
        "verdicts": verdicts,
        "differences": comparison.differences(),
        "compare": compare_table(listed, primary, comparison, held_out.predictions, data),
    }
    if primary not in comparison.values:
        return Judgement(tables, None)
    tables["alternatives"] = comparison.alternatives(held_out.methods, primary)
    return Judgement(tables, held_out.random_share(primary))
