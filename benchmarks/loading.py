"""Time the load stage against a bare `pyarrow.csv.read_csv`, and try the size limit.

Each measurement runs in a process of its own, on simulated files in a temporary folder.
"""

import gzip
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow
from pyarrow import csv

from benchmarks.timing import print_table, verdict
from farmpipe.config.reading import validate_config
from farmpipe.core.errors import InputError
from farmpipe.examples.simulated import simulate
from farmpipe.readers.tables.values import MAX_VALUES
from farmpipe.stages.load import load

REPEATS = 3
MEMORY_CAP = 2 * 10**9


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def write_matrix(path: Path, rows: list[str], columns: list[str], values: np.ndarray) -> None:
    line = "\t".join(["%s", *["%.3f"] * len(columns)]) + "\n"
    with path.open("w") as file:
        file.write("\t".join(["id", *columns]) + "\n")
        for name, row in zip(rows, values, strict=True):
            file.write(line % (name, *row.tolist()))


def write_files(folder: Path, n_genes: int, n_samples: int) -> None:
    expression, outcome, _ = simulate(n_samples, n_genes)
    genes, samples = [f"g{i}" for i in range(n_genes)], [f"s{i}" for i in range(n_samples)]
    write_matrix(folder / "rows.tsv", genes, samples, expression)
    write_matrix(folder / "columns.tsv", samples, genes, expression.T)
    write_matrix(folder / "samples.tsv", samples, ["y"], outcome[:, None])
    # Gzip members may be concatenated, which makes a huge matrix quick to write.
    rows = gzip.compress(("g" + "\t7.5" * n_samples + "\n").encode() * 1000)
    header = gzip.compress("\t".join(["id", *samples]).encode() + b"\n")
    copies = int(1.1 * MAX_VALUES / (1000 * n_samples)) + 1
    (folder / "too_large.tsv.gz").write_bytes(header + rows * copies)


def read_bare(path: Path) -> None:
    csv.read_csv(path, parse_options=csv.ParseOptions(delimiter="\t"))


def run_load(path: Path) -> None:
    data = {"expression": str(path), "samples": str(path.with_name("samples.tsv"))}
    config = validate_config({"data": data, "outcome": {"type": "continuous", "column": "y"}})
    load(
        cohort=path.with_name("cohort.parquet"),
        clinical=path.with_name("clinical.parquet"),
        settings=config.cohort_settings(),
    )


def be_refused(path: Path) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    try:
        run_load(path)
    except InputError as error:
        if "past the limit" in str(error):
            return
        raise
    raise AssertionError(f"{path} was not refused")


def timed(work: Callable[..., None], *arguments: object) -> Cost:
    pyarrow.set_cpu_count(os.cpu_count() or 1)
    start = time.perf_counter()
    work(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(time.perf_counter() - start, megabytes(peak))


def megabytes(max_rss: int) -> float:
    return max_rss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def apart(work: Callable[..., None], *arguments: object) -> Cost:
    with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as pool:
        return pool.submit(timed, work, *arguments).result()


def reading(n_genes: int = 60_000, n_samples: int = 1000) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        apart(write_files, folder, n_genes, n_samples)
        jobs = [(read_bare, "rows.tsv"), (run_load, "rows.tsv"), (run_load, "columns.tsv")]
        rounds = [[apart(work, folder / file) for work, file in jobs] for _ in range(REPEATS)]
        bare, rows, columns = (min(costs) for costs in zip(*rounds, strict=True))
        refusal = apart(be_refused, folder / "too_large.tsv.gz")
    allowed = 3 * 4 * n_genes * n_samples / 1e6 + 400

    def row(label: str, cost: Cost, times: int | None = None) -> list[str]:
        ratio, goal = cost.seconds / bare.seconds, ""
        if times:
            memory = verdict(f"{allowed:,.0f} MB", cost.megabytes <= allowed)
            goal = f"{verdict(f'{times} times', ratio <= times)}; {memory}"
        return [label, f"{cost.seconds:.2f}", f"{ratio:.2f}", f"{cost.megabytes:,.0f}", goal]

    print_table(
        f"Reading a simulated TSV of {n_genes:,} genes x {n_samples:,} samples",
        ["Work", "Seconds", "Times the bare read", "Peak MB", "Target"],
        [
            row("`pyarrow.csv.read_csv`, genes in rows", bare),
            row("Load, genes in rows", rows, 2),
            row("Load, genes in columns", columns, 5),
            row(f"Refuse 1.1 times the size limit under {MEMORY_CAP / 1e9:g} GB", refusal),
        ],
    )
