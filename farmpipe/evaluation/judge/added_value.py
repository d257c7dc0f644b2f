"""Whether the primary method's score adds to that of each row of `compare`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr

from farmpipe.core.arrays import Columns
from farmpipe.core.dataset import Dataset
from farmpipe.evaluation.measures.comparison import Comparison
from farmpipe.evaluation.measures.intervals import ALPHA, UNDEFINED, Interval
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.evaluation.tables.effects import effect_table
from farmpipe.evaluation.testability import too_few_to_tell
from farmpipe.inference.score_test import score_test
from farmpipe.methods.compared.signatures import REVERSED
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import FitFacts

_UNTESTED = UNDEFINED.named("effect") | {"p": np.nan, "adds": False}


def compare_table(
    listed: Mapping[str, Columns],
    primary: str,
    comparison: Comparison,
    predictions: Mapping[str, Predictions],
    data: Dataset,
) -> pd.DataFrame:
    """Return a row for each comparator, of which `listed` has the table of genes."""
    rows, inflation = [], comparison.resampling.variance_inflation
    for name, genes in listed.items():
        pairs = zip(genes["name"], genes["used"], strict=True)
        missing = [gene for gene, used in pairs if not used]
        gain, added = UNDEFINED, _UNTESTED
        if {primary, name} <= predictions.keys():
            gain = comparison.gain(primary, name)
            added = added_value(predictions[primary], predictions[name], data, inflation)
        rows.append(
            {"method": name, "genes_listed": len(genes["name"]), "genes_missing": len(missing)}
            | {"metric": comparison.metrics[0], **gain.named("gain"), **added}
            | {"missing": ", ".join(missing)}
        )
    return pd.DataFrame(rows)


def reversal_warnings(fits: Sequence[Results[FitFacts]]) -> list[str]:
    """Name the published scores that point the wrong way."""
    return [f"{fit.facts['method']}: {REVERSED}" for fit in fits if REVERSED in fit.facts["notes"]]


def added_value(
    ours: Predictions, theirs: Predictions, data: Dataset, inflation: float
) -> dict[str, float]:
    """Return the effect per SD of our gene score with theirs as one more covariate, and its test.

    It adds if a one-sided score test rejects at 2.5%. `inflation` multiplies the variance. With
    several classes it must add for one, after Bonferroni's correction, and has no single effect.
    """
    targets = zip(ours.by_target(), theirs.by_target(), data.by_target(), strict=True)
    tests = [_added_to_target(*target, inflation) for target in targets]
    if len(tests) == 1:
        return tests[0]
    if not (known := [test for test in tests if not np.isnan(test["p"])]):
        return _UNTESTED
    best = min(known, key=lambda test: (not test["adds"], test["p"]))
    p = min(len(known) * best["p"], 1.0)
    return _UNTESTED | {"p": p, "adds": best["adds"] and p < ALPHA}


def _added_to_target(
    ours: Predictions, theirs: Predictions, data: Dataset, inflation: float
) -> dict[str, float]:
    if too_few_to_tell(data):
        return _UNTESTED
    scores = np.zeros((2, len(data)))
    for row, own in zip(scores, (ours, theirs), strict=True):
        row[own.samples] = own.by_sample(own.gene_score)
    covariates = np.vstack([data.covariates, scores[1]])
    joint = Dataset(scores[:1], data.outcome, covariates, data.groups)
    effects = effect_table(ours, joint, [""] * len(covariates), inflation)
    if effects.empty:
        return _UNTESTED
    tested = joint.take(ours.samples[joint.has_all_covariates()[ours.samples]])
    z = score_test(tested.expression[0], tested) / np.sqrt(inflation)
    effect, p = Interval(*effects[["estimate", "low", "high"]].iloc[0]), 2 * ndtr(-abs(z))
    return effect.named("effect") | {"p": p, "adds": z > 0 and p < ALPHA}
