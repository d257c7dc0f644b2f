"""Print how well a cut-off keeps its promise after calibration, over simulated assays."""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.config.decision import DecisionSettings
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError
from farmpipe.core.fits.model import Cutoff
from farmpipe.core.outcome_base import Truth
from farmpipe.deploy.frozen import FrozenModel, freeze
from farmpipe.deploy.transfer.bridging import by_bridging
from farmpipe.deploy.transfer.new_platform import NewPlatform
from farmpipe.evaluation.cutoffs import frozen_cutoff
from farmpipe.methods.registry import selector
from farmpipe.methods.run import train
from farmpipe.methods.unseen_scores import unseen_scores
from simulations.calibration.populations import draw_for_calls

WANTED, BRIDGING, ASSAYS_PER_PANEL = 0.9, 30, 10
BANDS = [0.8, 0.85, 0.9, 0.95, 1.0]
"""Of the true correlation between the scores on the two platforms."""
_RATES = ["Before", "Cut-off unmoved", "After", "After, format 4"]


class Panel:
    """A default panel, with a cut-off for each target."""

    def __init__(self, cohort: Cohort) -> None:
        method = selector("panel", AnalysisSettings())
        result = train(method, cohort.data)
        unseen = unseen_scores(method, result, cohort.data, seed=1)
        self.frozen, self.rows = freeze("panel", result, cohort), result.model.genes
        decisions = DecisionSettings(sensitivity=WANTED), DecisionSettings(specificity=WANTED)
        self.cutoffs = [frozen_cutoff(d, result.model.link, cohort.data, unseen) for d in decisions]

    def bridged(self, old: Floats, new: Floats, cutoff: Cutoff | None = None) -> FrozenModel:
        """Calibrate on the same samples' values of the panel's genes on two platforms."""
        frozen = replace(self.frozen, model=replace(self.frozen.model, cutoff=cutoff))
        count = new.shape[1]
        others = np.full((len(frozen.genes_to_read) - len(new), count), np.nan)
        platform = NewPlatform(frozen, np.vstack([new, others]), new[:0], frozen.coding)
        return by_bridging(platform, frozen.model.score_of_genes(old), [""] * count).frozen

    def rates(
        self, old: Floats, new: Floats, bridge: Indices, tested: Indices, truth: Truth
    ) -> Iterator[dict]:
        """Yield each target's share of right calls in the `tested` samples, unless refused."""
        before = self.frozen.model.score_of_genes(old[:, tested])
        for cutoff in self.cutoffs:
            try:
                moved, older = (
                    self.bridged(old[:, bridge], new[:, bridge], each).model
                    for each in (cutoff, replace(cutoff, spread=None))
                )
            except InputError:
                return
            after = moved.score_of_genes(new[:, tested])
            scored = (cutoff, before), (cutoff, after), (moved.cutoff, after), (older.cutoff, after)
            rates = [_right_calls(used, score, truth) for used, score in scored if used]
            yield {"Target": cutoff.target, **dict(zip(_RATES, rates, strict=True))}

    def simulated_rates(
        self, training: Dataset, fresh: Dataset, rng: np.random.Generator
    ) -> Iterator[dict]:
        """Yield `rates` for assays with offsets, a gain and noise, bridged on training samples."""
        model, truth = self.frozen.model, fresh.outcome.truth(fresh.outcome)
        old = np.hstack([data.expression[self.rows] for data in (training, fresh)], dtype=float)
        tested = np.arange(len(training), old.shape[1])
        unit = model.score_of_genes(old[:, tested]).std() / np.linalg.norm(model.weights)
        for correlation in rng.uniform(BANDS[0], BANDS[-1], ASSAYS_PER_PANEL):
            noise = rng.normal(0, unit * np.sqrt(1 / correlation**2 - 1), old.shape)
            offsets = rng.normal(0, 2, (len(old), 1)) + rng.normal(0, 1, old.shape[1])
            new = rng.uniform(0.7, 1.3) * (old + noise) + offsets
            bridge = rng.choice(len(training), BRIDGING, replace=False)
            for row in self.rates(old, new, bridge, tested, truth):
                yield row | {"correlation": correlation}


def _right_calls(cutoff: Cutoff, score: Floats, truth: Truth) -> float:
    is_case = cutoff.target == "sensitivity"
    weights = truth.weight * (truth.observed == is_case)
    return float(np.average(cutoff.calls(score) == is_case, weights=weights))


def simulated_rows(assays: int, seed: int) -> list[dict]:
    """Return the rates of this many assays that `calibrate` accepts, for each target."""
    rng, rows, run = np.random.default_rng(seed), list[dict](), 0
    while len(rows) < 2 * assays:
        training, _, fresh = draw_for_calls(run, rng)
        if (panel := Panel(training)).frozen.genes:
            rows += panel.simulated_rates(training.data, fresh, rng)
        run += 1
    return rows[: 2 * assays]


def print_rates(rows: list[dict]) -> None:
    """Print the mean rates of each target, over all assays and in bands of their noise."""
    print(
        "\n| Target | Correlation | Assays |",
        *(f"{name} |" for name in _RATES),
        "SD of the change |",
    )
    print("|---" * (4 + len(_RATES)) + "|")
    for target, table in pd.DataFrame(rows).groupby("Target"):
        parts = {"All": table}
        if "correlation" in table:
            bands = table.groupby(pd.cut(table["correlation"], BANDS), observed=True)
            parts |= {f"{band.left:.2f} to {band.right:.2f}": part for band, part in bands}
        for name, part in parts.items():
            change = part["After"] - part["Before"]
            means = (f"{part[rate].mean():.3f} |" for rate in _RATES)
            print(f"| {target} | {name} | {len(part)} |", *means, f"{change.std():.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m simulations.assays", description=__doc__)
    parser.add_argument("--assays", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print_rates(simulated_rows(arguments.assays, arguments.seed))


if __name__ == "__main__":
    main()
