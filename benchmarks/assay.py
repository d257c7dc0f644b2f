"""Print the tables of README.md on a panel away from its platform.

The folder has a subfolder for each cohort, with expression.tsv.gz and samples.tsv.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from dataclasses import replace
from io import StringIO
from itertools import permutations, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.cohort_folder import CohortFolder
from farmpipe.cohorts.values.direction import check_direction
from farmpipe.commands.predict import predict
from farmpipe.config.analysis import AnalysisSettings
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.cohort import Cohort
from farmpipe.core.errors import InputError
from farmpipe.deploy.frozen import FrozenModel, freeze
from farmpipe.deploy.model_file import save_model
from farmpipe.deploy.scoring import score_new_samples
from farmpipe.deploy.transfer.bridging import by_bridging
from farmpipe.deploy.transfer.new_platform import NewPlatform
from farmpipe.evaluation.transfer import FEWEST_OF_EACH, by_outcomes
from farmpipe.methods.registry import selector
from farmpipe.methods.run import train

SUITE = Path(__file__).with_name("public_cohorts.yaml")
COUNTS = ["neuroblastoma_counts", "tb_india"]
CHECKED = {
    "abundances": [
        "leukemia",
        "riboflavin",
        "neuroblastoma_counts",
        "asthma",
        "er_maqc1",
        "imvigor210",
        "tbrisk_gambia",
    ],
    "log ratios": ["lymphoma_survival", "breast_survival", "er_tcga"],
}
BRIDGED = ["leukemia", "er_maqc1", "prostate_yu", "asthma", "lymphoma_survival"]
FAMILIES = [["tb_berry", "tb_india", "tb_southafrica"], ["er_maqc1", "er_sotiriou", "er_tcga"]]
FOLDS, REPEATS, BRIDGING = 5, 20, 30
NOISE = 0.15
"""In cycles: that of replicate wells of a good assay."""

RNG = np.random.default_rng(0)


class Changed(NamedTuple):
    """What is done to held-out log expression, and the scale that it is then read as."""

    change: Callable[[Floats], Floats]
    scale: str = "log"


def gene_offsets(values: Floats, sd: float) -> Floats:
    return values + RNG.normal(0, sd, (len(values), 1))


def sample_offsets(values: Floats) -> Floats:
    return values + RNG.normal(0, 1, values.shape[1])


CHANGES = {
    "As measured": Changed(lambda values: values),
    "Ct, with sample offsets": Changed(lambda values: sample_offsets(values) + 5, "ct"),
    "Ct given as log": Changed(lambda values: 25 + np.nanmean(values) - values),
    "ΔCt given as log": Changed(lambda values: values[0] - values),
    "Log given as Ct": Changed(lambda values: 40 - values, "ct"),
    "Gene offsets, SD 1": Changed(lambda values: gene_offsets(values, 1)),
    "Gene offsets, SD 2": Changed(lambda values: gene_offsets(values, 2)),
    "log10": Changed(lambda values: values * np.log10(2)),
}


def panel(cohort: Cohort) -> FrozenModel:
    return freeze("panel", train(selector("panel", AnalysisSettings()), cohort.data), cohort)


def measured(frozen: FrozenModel, cohort: Cohort) -> Floats:
    """Return the values of the panel's genes, as an assay has them."""
    rows = {gene: row for row, gene in enumerate(cohort.genes)}
    return cohort.data.expression[[rows[gene] for gene in frozen.genes]].astype(np.float64)


def padded(frozen: FrozenModel, values: Floats) -> Floats:
    others = len(frozen.genes_to_read) - len(values)
    return np.vstack([values, np.full((others, values.shape[1]), np.nan)])


def is_refused(frozen: FrozenModel, values: Floats, scale: str = "log") -> bool:
    values, count = padded(frozen, values), values.shape[1]
    try:
        check_direction(values, frozen.typical, scale, scale != "log", "--scale")
        score_new_samples(frozen, values, np.empty((0, count)), [""] * count, "training", ())
    except InputError:
        return True
    return False


def folds(cohort: Cohort) -> Iterator[tuple[FrozenModel, Indices]]:
    order = RNG.permutation(len(cohort.data))
    for fold in range(FOLDS):
        held_out = order[fold::FOLDS]
        training, _ = cohort.data.split(np.setdiff1d(order, held_out), held_out)
        yield panel(replace(cohort, data=training)), held_out


def refusals(folder: CohortFolder) -> None:
    for kind, names in CHECKED.items():
        refusals_in(folder, kind, names)


def refusals_in(folder: CohortFolder, kind: str, names: list[str]) -> None:
    refused = defaultdict(list)
    for name in names:
        cohort = folder.cohort(name)
        for frozen, held_out in folds(cohort):
            values = measured(frozen, cohort)[:, held_out]
            for (label, (change, scale)), size in product(CHANGES.items(), (None, 5, 1)):
                step = size or len(held_out)
                for start in range(0, len(held_out) - step + 1, step):
                    part = change(values[:, start : start + step])
                    refused[label, size].append(is_refused(frozen, part, scale))
    print(f"\n| Held-out {kind} | A whole fold | Five | One |\n|---|---|---|---|")
    for label in CHANGES:
        cells = (refused[label, size] for size in (None, 5, 1))
        print(f"| {label} |", *(f"{sum(cell)} of {len(cell)} |" for cell in cells))


def thinned_counts(folder: CohortFolder) -> None:
    print(
        "\n| Cohort | Counts of the panel's genes | Correlation | Mean shift, in SDs of the score |"
    )
    print("|---|---|---|---|")
    for name in COUNTS:
        frozen = panel(folder.cohort(name))
        counts = pd.read_csv(folder.folder / name / "expression.tsv.gz", sep="\t", index_col=0)
        whole, of_panel = predicted(frozen, counts), counts.loc[frozen.genes].round().astype(int)
        for label, share in ("All", 1.0), ("A quarter", 0.25):
            score = predicted(frozen, of_panel.apply(RNG.binomial, p=share))
            shift = (score - whole).mean() / whole.std()
            print(f"| {name} | {label} | {score.corr(whole):.4f} | {shift:+.3f} |")


def predicted(frozen: FrozenModel, counts: pd.DataFrame) -> pd.Series:
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(StringIO()):
        model, new, scores = (Path(folder, name) for name in ("model", "new.tsv", "scores.tsv"))
        save_model(model, frozen)
        counts.to_csv(new, sep="\t")
        predict(model, new, output=scores)
        return pd.read_csv(scores, sep="\t")["score"]


def on_platform(frozen: FrozenModel, values: Floats) -> NewPlatform:
    covariates = np.empty((0, values.shape[1]))
    return NewPlatform(frozen, padded(frozen, values), covariates, frozen.coding)


def risks(frozen: FrozenModel, values: Floats) -> Floats:
    return frozen.model.predict(frozen.model.score_of_genes(values))


def bridging(folder: CohortFolder) -> None:
    print("\n| Cohort | Before | After | Worst assay | Patients refused |\n|---|---|---|---|---|")
    for name in BRIDGED:
        cohort, before, after, refused = folder.cohort(name), [], [], []
        for frozen, held_out in folds(cohort):
            array = measured(frozen, cohort)
            expected = risks(frozen, array[:, held_out])
            for _ in range(REPEATS // FOLDS):
                assay = sample_offsets(gene_offsets(array, 2)) + RNG.normal(0, NOISE, array.shape)
                used = RNG.choice(
                    np.setdiff1d(np.arange(len(cohort.data)), held_out), BRIDGING, False
                )
                old = frozen.model.score_of_genes(array[:, used])
                new = by_bridging(on_platform(frozen, assay[:, used]), old, [""] * BRIDGING).frozen
                before.append(abs(risks(frozen, assay[:, held_out]) - expected).mean())
                after.append(abs(risks(new, assay[:, held_out]) - expected).mean())
                refused += [is_refused(new, assay[:, [patient]]) for patient in held_out]
        print(
            f"| {name} | {np.mean(before):.3f} | {np.mean(after):.3f} | {max(after):.3f} | "
            f"{np.mean(refused):.1%} |"
        )


def real_platforms(folder: CohortFolder) -> None:
    print(
        "\n| Trained on | Calibrated on | P | Mean risk | Log loss | Refused | Patients refused |"
    )
    print("|---|---|---|---|---|---|---|")
    for old, new in (pair for family in FAMILIES for pair in permutations(family, 2)):
        cohort = folder.cohort(new)
        shared = sorted(set(cohort.genes).intersection(folder.cohort(old).genes))
        frozen = panel(folder.cohort(old, shared))
        values, outcome = measured(frozen, cohort), cohort.data.outcome
        share, classes = outcome.value.mean(), [np.flatnonzero(outcome.value == y) for y in (0, 1)]
        each = int(np.clip(min(map(len, classes)) * 0.65, FEWEST_OF_EACH, BRIDGING // 2))
        found, refused = [], []
        for _ in range(REPEATS):
            used = np.concatenate([RNG.choice(rows, each, replace=False) for rows in classes])
            try:
                fitted = by_outcomes(
                    on_platform(frozen, values[:, used]), outcome.take(used), share
                )
            except InputError:
                continue
            rest = [np.setdiff1d(rows, used) for rows in classes]
            unused = np.setdiff1d(np.flatnonzero(~np.isnan(values).any(axis=0)), used)
            found.append([quality(model, values, rest, share) for model in (frozen, fitted.frozen)])
            refused += [is_refused(fitted.frozen, values[:, [one]]) for one in unused[::2]]
        risk, loss = np.mean(found, axis=0).T
        print(
            f"| {old} | {new}, {each} + {each} | {share:.2f} | {risk[0]:.2f} → {risk[1]:.2f} | "
            f"{loss[0]:.2f} → {loss[1]:.2f} | {REPEATS - len(found)} of {REPEATS} | "
            f"{np.mean(refused):.1%} |"
        )


def quality(frozen: FrozenModel, values: Floats, classes: list[Indices], share: float) -> Floats:
    """Return the mean risk and the log loss, with the two classes weighted to this prevalence."""
    negative, positive = (frozen.model.score_of_genes(values[:, rows]) for rows in classes)
    risk = [frozen.model.predict(score).mean() for score in (negative, positive)]
    loss = [np.logaddexp(0, score).mean() for score in (negative, -positive)]
    return np.array([risk, loss]) @ [1 - share, share]


def main() -> None:
    parts = {part.__name__: part for part in (refusals, thinned_counts, bridging, real_platforms)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.assay", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.only:
        parts[name](CohortFolder(arguments.folder, SUITE))


if __name__ == "__main__":
    main()
