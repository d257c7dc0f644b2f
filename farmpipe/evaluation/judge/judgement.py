"""The one judge of held-out scores, whether splits, left-out cohorts or validation gave them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Columns
from farmpipe.evaluation.judge.added_value import added_to_score, added_value
from farmpipe.evaluation.judge.held_out import HeldOut
from farmpipe.evaluation.judge.hurdles import gains_on_references
from farmpipe.evaluation.measures.intervals import UNDEFINED


class Judgement(NamedTuple):
    tables: dict[str, pd.DataFrame]
    """`verdicts`, `differences`, `alternatives` and `compare`."""
    random_share: float | None


def judge(
    held_out: HeldOut,
    primary: str,
    listed: Mapping[str, Columns],
    reversed_rows: Collection[str] = (),
) -> Judgement:
    """Set the methods against the references, each other, and the rows of `compare`.

    `listed` has the table of genes of each such row. `reversed_rows` are those that are already
    known to point the wrong way in these samples.
    """
    comparison = held_out.comparison
    contrasts = [
        _contrast(held_out, primary, name, genes, name in reversed_rows)
        for name, genes in listed.items()
    ]
    tables = {
        "verdicts": gains_on_references(held_out, primary),
        "differences": comparison.differences(),
        "compare": pd.DataFrame(contrasts),
    }
    if primary not in comparison.values:
        return Judgement(tables, None)
    tables["alternatives"] = comparison.alternatives(held_out.methods, primary)
    return Judgement(tables, held_out.random_share(primary))


def has_given_weights(genes: Columns) -> bool:
    """Tell from a comparator's table of genes whether its score was fixed before the study."""
    return len(genes["name"]) > 0 and not np.any(genes["fitted"])


def _contrast(
    held_out: HeldOut, primary: str, name: str, genes: Columns, is_reversed: bool
) -> dict[str, object]:
    """Return a comparator's row of the table `compare`."""
    predictions, data = held_out.predictions, held_out.data
    missing = [gene for gene, used in zip(genes["name"], genes["used"], strict=True) if not used]
    gain, effect, p, adds = UNDEFINED, UNDEFINED, np.nan, False
    if {primary, name} <= predictions.keys():
        gain = held_out.comparison.gain(primary, name)
        ours, theirs = predictions[primary], predictions[name]
        effect, test = added_to_score(ours, theirs, data, held_out.inflation)
        p, adds = test.p, test.adds()
        if has_given_weights(genes) and data.outcome.kind != "multiclass":
            is_reversed |= added_value(theirs, data, 1.0).z < 0
    return {
        "method": name,
        "genes_listed": len(genes["name"]),
        "genes_missing": len(missing),
        "metric": held_out.comparison.metrics[0],
        **gain.named("gain"),
        **effect.named("effect"),
        "p": p,
        "adds": adds,
        "missing": ", ".join(missing),
        "reversed": is_reversed,
    }
