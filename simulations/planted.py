"""Weigh planted genes: python -m simulations.planted MATRIX RUNS OUTPUT [RSCRIPT].

With the path of an Rscript that has susieR, that is fitted to the same draws.
"""

import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.core.arrays import Floats, Indices
from farmpipe.inference.gene_evidence import gene_evidence
from farmpipe.inference.reported_sets import reported_sets
from farmpipe.methods.registry import selector
from farmpipe.methods.run import prepare
from farmpipe.storage.parquet import write_table
from simulations.planted_designs import DESIGNS, Matrix
from simulations.susie import Susie, susie_in

OURS, SUSIE, SUSIE_ADJUSTED = "farmpipe", "susieR", "susieR, factors regressed out"
BINS = (0.0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
"""Where the rows of the calibration table start."""
WITH_SUSIE = ("Continuous", "Binary")
"""susieR has no model for survival. It takes classes as 0 and 1."""


def records(matrix: Matrix, design: str, run: int, susie: Susie | None) -> Iterator[dict[str, Any]]:
    """A record for each method on one draw. Our time includes standardising and the factors."""
    rng = np.random.default_rng([zlib.crc32(f"{matrix.name} {design}".encode()), run])
    data, true_genes, weak_genes = DESIGNS[design](matrix, run, rng)
    acting = np.union1d(true_genes, weak_genes)
    settings, start = AnalysisSettings(), time.process_time()
    training = prepare(selector("map", settings), data)
    tables = gene_evidence(training, training.rng(settings.seed)).tables
    sets = [found.genes for found in reported_sets(tables, settings.evidence.fdr)]
    answers = {OURS: (sets, time.process_time() - start)}
    if susie and design in WITH_SUSIE:
        value, factors = data.outcome.value, training.factors.scores
        answers[SUSIE] = susie(data.expression, value)
        left = value - factors @ value @ factors / len(value)
        sets, seconds = susie(training.candidates, left)
        answers[SUSIE_ADJUSTED] = [training.scaled.genes[genes] for genes in sets], seconds
    genes = tables["probabilities"]
    calibration = _calibration(genes["probability"], np.isin(genes["gene"], acting))
    for method, (sets, seconds) in answers.items():
        labels = {"matrix": matrix.name, "design": design, "run": run, "method": method}
        bins = calibration if method == OURS else dict.fromkeys(calibration, 0.0)
        yield labels | _counts(sets, true_genes, acting) | {"seconds": seconds} | bins


def _counts(sets: list[Indices], true_genes: Indices, acting: Indices) -> dict[str, int]:
    in_sets = np.concatenate([np.arange(0), *sets])
    return {
        "sets": len(sets),
        "false_sets": sum(not np.isin(genes, acting).any() for genes in sets),
        "genes_in_sets": len(in_sets),
        "true_genes": len(true_genes),
        "found": int(np.isin(true_genes, in_sets).sum()),
    }


def _calibration(probabilities: Floats, is_true: np.ndarray) -> dict[str, float]:
    """Count the genes, their probabilities and the true ones in each bin."""
    bins = np.digitize(probabilities, BINS) - 1
    weights = {"genes": np.ones(len(bins)), "expected": probabilities, "true": is_true}
    return {
        f"{name}_{index}": float(total)
        for name, weight in weights.items()
        for index, total in enumerate(np.bincount(bins, weight, len(BINS)))
    }


def main(path: str, runs: str, output: str, rscript: str = "") -> None:
    matrix = Matrix.read(Path(path))
    # The first fit compiles or loads the kernels, which is no part of a time.
    list(records(matrix, "Survival", 0, None))
    with susie_in(rscript) if rscript else nullcontext() as susie:
        rows = [
            row
            for design in DESIGNS
            for run in range(int(runs))
            for row in records(matrix, design, run, susie)
        ]
    write_table(output, {column: np.array([row[column] for row in rows]) for column in rows[0]})


if __name__ == "__main__":
    main(*sys.argv[1:])
