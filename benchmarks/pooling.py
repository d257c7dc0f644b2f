"""What it costs to train on several cohorts, beside one of their total size."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.commands import afresh, set_keys
from benchmarks.timing import print_table, verdict
from farmpipe.examples.simulated import as_files, matrix_lines, simulate

SAMPLES, GENES, COHORTS = 300, 10_707, 5
MOST_RATIO = 1.5


def several_cohorts() -> None:
    def rows(folder: Path) -> Iterator[list[str]]:
        one, several = (afresh(_study(folder, count)).seconds for count in (1, COHORTS))
        goal = verdict(f"{MOST_RATIO} times", several <= MOST_RATIO * one)
        yield [f"One cohort of {SAMPLES}", f"{one:.1f}", "1.00", ""]
        label = f"{COHORTS} cohorts of {SAMPLES // COHORTS}"
        yield [label, f"{several:.1f}", f"{several / one:.2f}", goal]

    with tempfile.TemporaryDirectory() as folder:
        header = ["Simulated study, with the default config", "Seconds", "Ratio", "Target"]
        print_table("Several cohorts", header, rows(Path(folder)))


def _study(folder: Path, count: int) -> Path:
    """Write the same samples as so many cohorts, each with its own offset for each gene."""
    study, rng = folder / str(count), np.random.default_rng(0)
    (study / "config").mkdir(parents=True)
    expression, outcome, _ = simulate(SAMPLES, GENES)
    genes, entries = [f"g{gene}" for gene in range(GENES)], []
    for cohort, rows in enumerate(np.array_split(np.arange(SAMPLES), count)):
        files = {"expression": f"expression_{cohort}.tsv", "samples": f"samples_{cohort}.tsv"}
        values = expression[:, rows] + rng.normal(0, 0.5, (GENES, 1))
        lines = {
            files["expression"]: matrix_lines(genes, [f"s{row}" for row in rows], values),
            files["samples"]: ["sample\ty", *(f"s{row}\t{outcome[row]:.0f}" for row in rows)],
        }
        for name, content in as_files(lines).items():
            (study / name).write_bytes(content)
        entries.append({"name": f"cohort_{cohort}", "simulated": True} | files)
    set_keys(study, data=entries, outcome={"column": "y"})
    return study
