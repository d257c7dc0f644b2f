"""Print the tables of README.md, and fail if a rate is plainly beyond its limit."""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import pandas as pd
from rich.progress import track

from farmpipe import examples
from farmpipe.core.arrays import Floats
from simulations.calibration import (
    null_designs,
    populations,
    rates,
    rival_designs,
    signature_studies,
    studies,
)
from simulations.calibration.null_designs import Sources

DESIGNS = [
    *null_designs.DESIGNS,
    *rival_designs.DESIGNS,
    studies.VALIDATION_SIZES,
    *populations.SIGNALS,
    studies.BESIDE_RIVALS,
    studies.WITH_COVARIATES,
    studies.MANY_OUTCOMES,
    studies.CALLS,
    studies.CLASS_INTERVALS,
    *signature_studies.NULL_DESIGNS,
    signature_studies.SAME_EFFECT,
    signature_studies.SIZED_VALIDATION,
]
LEUKEMIA = examples.FOLDER / "leukemia/expression.tsv.gz"

_sources: Sources
"""Each worker's own copy of the real matrices."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m simulations.calibration", description=__doc__)
    parser.add_argument("--cohorts", type=int, default=200, help="for each design")
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=DESIGNS)
    parser.add_argument("--logs", nargs="+", type=Path, default=[], help="TSVs beside leukemia")
    parser.add_argument("--counts", type=Path, help="a TSV; default: drawn from leukemia")
    parser.add_argument("--records", type=Path, help="also write each study's answers to this TSV")
    arguments = parser.parse_args()
    jobs = list(product(range(arguments.cohorts), arguments.designs))
    files = [LEUKEMIA, *arguments.logs], arguments.counts
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), None, _read_sources, files) as pool:
        done = track(pool.map(_run, jobs), "Studies", total=len(jobs), transient=True)
        rows = [row for study in done for row in study]
    records = pd.DataFrame(rows, columns=["design", "run", "question", "answer"])
    if arguments.records:
        records.to_csv(arguments.records, sep="\t", index=False)
    print(text := rates.report(records))
    if rates.FAILED in text:
        sys.exit("A rate lies beyond its limit.")


def _read_sources(logs: list[Path], counts: Path | None) -> None:
    global _sources
    _sources = Sources([_matrix(path) for path in logs], _matrix(counts) if counts else None)


def _matrix(path: Path) -> Floats:
    return pd.read_csv(path, sep="\t", index_col=0).dropna().to_numpy(dtype=float)


def _run(job: tuple[int, str]) -> list[tuple[str, int, str, bool]]:
    run, design = job
    if design in populations.SIGNALS:
        records = studies.simulated_study(design, run)
    elif design in (studies.BESIDE_RIVALS, studies.WITH_COVARIATES):
        records = studies.power_study(design, run)
    elif design == studies.MANY_OUTCOMES:
        records = studies.outcomes_study(_sources, run)
    elif design == studies.CALLS:
        records = studies.calls_study(run)
    elif design == studies.CLASS_INTERVALS:
        records = studies.classes_study(run)
    elif design in signature_studies.NULL_DESIGNS:
        records = signature_studies.null_study(_sources, design, run)
    elif design == signature_studies.SAME_EFFECT:
        records = signature_studies.same_effect_study(run)
    elif design == signature_studies.SIZED_VALIDATION:
        records = signature_studies.sized_validation_study(run)
    else:
        records = studies.null_study(_sources, design, run)
    return [(design, run, *record) for record in records]


if __name__ == "__main__":
    main()
