"""Print what README.md says of the samples given to a frozen panel.

The folder has a subfolder for each cohort, with expression.tsv.gz and samples.tsv. That of
twoplatform_brca also has agilent.tsv.gz, with the same tumours on an array.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.assay import BRIDGING, NOISE, SUITE, gene_offsets, panel, risks, sample_offsets
from benchmarks.cohort_folder import CohortFolder
from farmpipe.cohorts.new_samples import read_new_samples
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.cohort import Cohort
from farmpipe.core.errors import InputError
from farmpipe.deploy.prediction import failures
from farmpipe.readers.tables.frames import frame_grid, frame_source
from simulations.assays import Panel, print_rates

PAIRED = "twoplatform_brca"
SINGLE = [
    "leukemia",
    "er_maqc1",
    "er_sotiriou",
    "er_tcga",
    "asthma",
    "imvigor210",
    "tbrisk_gambia",
    "lymphoma_survival",
    "breast_survival",
    "tcga_luad",
]
FOLDS, REPEATS, DRAWS = 3, 4, 10

RNG = np.random.default_rng(0)


class Fold(NamedTuple):
    """A panel, with its genes' values in all samples of the cohort."""

    panel: Panel
    cohort: Cohort
    training: Indices
    held_out: Indices
    values: Floats
    array: Floats | None
    """The same on a second real platform, if there is one."""


def folds(cohort: Cohort, array: pd.DataFrame | None = None) -> Iterator[Fold]:
    order = RNG.permutation(len(cohort.data))
    for fold in range(FOLDS):
        held_out = order[fold::FOLDS]
        kept = np.setdiff1d(order, held_out)
        fitted = Panel(replace(cohort, data=cohort.data.split(kept, held_out)[0]))
        values = cohort.data.expression[fitted.rows].astype(np.float64)
        second = None if array is None else array.loc[fitted.frozen.genes, cohort.samples].values
        yield Fold(fitted, cohort, kept, held_out, values, second)


def paired_folds(folder: CohortFolder, array: pd.DataFrame) -> list[Fold]:
    cohort = folder.cohort(PAIRED, sorted(set(array.index) & set(folder.cohort(PAIRED).genes)))
    return [fold for _ in range(REPEATS) for fold in folds(cohort, array)]


def choices(ranked: Indices, in_file: Indices) -> dict[str, Indices]:
    """Draw bridging samples in several ways from samples in the order of their old scores."""

    def evenly(count: int) -> Indices:
        return np.array([RNG.choice(part) for part in np.array_split(ranked, count)])

    low, _, high = np.array_split(ranked, 3)
    return {
        "10 at random": RNG.choice(ranked, 10, False),
        "10 at even steps of rank": evenly(10),
        "30 at random": RNG.choice(ranked, 30, False),
        "30 at even steps of rank": evenly(30),
        "30 from the outer thirds": RNG.choice(np.r_[low, high], 30, False),
        "30 from the upper third": RNG.choice(high, 30, False),
        "The first 30 of the array's file": in_file[:30],
        "All training tumours": ranked,
    }


def bridging(paired: list[Fold], array: pd.DataFrame) -> None:
    errors, rows = defaultdict(list), []
    for fitted, cohort, training, held_out, old, new in paired:
        assert new is not None
        score = fitted.frozen.model.score_of_genes(old)
        expected, outcome = risks(fitted.frozen, old[:, held_out]), cohort.data.outcome
        in_file = training[np.argsort(array.columns.get_indexer(cohort.samples)[training])]
        for _ in range(DRAWS):
            drawn = choices(training[np.argsort(score[training])], in_file)
            for name, used in drawn.items():
                errors[name].append([np.nan, np.nan])
                with suppress(InputError):
                    model = fitted.bridged(old[:, used], new[:, used]).model
                    after = model.score_of_genes(new)
                    stretch = score[used].std() / after[used].std()
                    stretched = score[used].mean() + stretch * (after - after[used].mean())
                    both = model.predict(np.array([after, stretched])[:, held_out])
                    errors[name][-1] = abs(both - expected).mean(axis=1)
            truth = outcome.take(held_out).truth(outcome)
            rows += fitted.rates(old, new, drawn["30 at even steps of rank"], held_out, truth)
    print("\n| Bridging samples | Refused | Risks differ by | With the slope of the SDs |")
    print("|---|---|---|---|")
    for name, found in errors.items():
        table = pd.DataFrame(found)
        print(f"| {name} | {table[0].isna().mean():.0%} |", *(f"{e:.3f} |" for e in table.mean()))
    print_rates(rows)


def noisy_assays(single: list[Fold]) -> None:
    rows: list[dict] = []
    for fold in single:
        parts = map(fold.cohort.data.take, (fold.training, fold.held_out))
        rows += fold.panel.simulated_rates(*parts, RNG)
    print_rates(rows)


def recognition(single: list[Fold], paired: list[Fold]) -> None:
    """Judge sets of samples under new ids, so that only their values can tell."""
    found: dict[tuple[str, str], Counter] = defaultdict(Counter)
    for fold in [*single, *paired]:
        qpcr = sample_offsets(gene_offsets(fold.values, 2))
        half_an_sd = np.median(np.nanstd(fold.values, axis=1)) / 2
        platforms = {
            "Simulated qPCR": qpcr + RNG.normal(0, NOISE, qpcr.shape),
            "Noise of half an SD": qpcr + RNG.normal(0, half_an_sd, qpcr.shape),
        }
        if fold.array is not None:
            platforms = {"Real array": fold.array}
        trace = fold.panel.frozen.trace
        assert trace
        for platform, values in platforms.items():
            for who, rows in ("Training", fold.training), ("New", fold.held_out):
                for _ in range(DRAWS // 2):
                    used = RNG.choice(rows, BRIDGING, replace=False)
                    ids = [f"tube{number}" for number in RNG.integers(10**9, size=BRIDGING)]
                    origin = trace.judge(values[:, used], fold.cohort.data.outcome.take(used), ids)
                    found[who, platform][origin.patients] += 1
    print("\n| Patients | Measured by | Sets | Taken as training | Cannot tell | Taken as new |")
    print("|---|---|---|---|---|---|")
    for (who, platform), counts in sorted(found.items(), reverse=True):
        shares = (counts[kind] / counts.total() for kind in ("training", "unknown", "new"))
        print(f"| {who} | {platform} | {counts.total()} |", *(f"{s:.0%} |" for s in shares))


def failed_libraries(folder: CohortFolder) -> None:
    """Name the samples that a panel of half of each cohort would not score."""
    total, cohorts = 0, 0
    for path in sorted(folder.folder.glob("*/expression.tsv.gz")):
        try:
            cohort = folder.cohort(path.parent.name)
        except InputError:
            print(f"{path.parent.name}: the suite does not say how to read it")
            continue
        halves = (np.arange(start, len(cohort.data), 2) for start in (0, 1))
        frozen = panel(replace(cohort, data=cohort.data.split(*halves)[0]))
        whole = pd.read_csv(path, sep="\t", index_col=0)
        for name, values in (
            ("all genes", whole),
            ("the panel's", whole.filter(frozen.genes, axis=0)),
        ):
            grid = frame_grid(values.T, frame_source(name), set(frozen.genes_to_read), [])
            new = read_new_samples(
                grid, [], frozen.genes_to_read, frozen.coding, typical=frozen.typical
            )
            if failed := list(compress(new.samples, failures(frozen, new))):
                print(f"{path.parent.name}, on {name}: {', '.join(failed)}")
        total, cohorts = total + whole.shape[1], cohorts + 1
    print(f"Judged {total:,} samples of {cohorts} cohorts.")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.transfer_samples", description=__doc__
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--libraries", action="store_true", help="List failed libraries instead.")
    arguments = parser.parse_args()
    folder = CohortFolder(arguments.folder, SUITE)
    if arguments.libraries:
        failed_libraries(folder)
        return
    array = pd.read_csv(folder.folder / PAIRED / "agilent.tsv.gz", sep="\t", index_col=0)
    paired = paired_folds(folder, array)
    single = [fold for name in SINGLE for fold in folds(folder.cohort(name))]
    bridging(paired, array)
    noisy_assays(single)
    recognition(single, paired)


if __name__ == "__main__":
    main()
