"""Studies that ask many questions of one matrix, on all cores."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cohorts import simulated
from benchmarks.commands import afresh, farmpipe, set_keys
from benchmarks.timing import print_table

_SAMPLES, _GENES = 200, 2000


def many_outcomes(unit: float, counts: tuple[int, ...] = (4, 40, 500)) -> None:
    def rows(folder: Path) -> Iterator[list[str]]:
        outcome = {"type": "continuous", "column": "trait_0"}
        alone = afresh(_study(folder / "alone", 1, outcome=outcome)).seconds
        yield row("A study of one outcome", alone, "")
        for count in counts:
            outcomes = [{"type": "continuous", "columns": "^trait_"}]
            study = _study(folder / str(count), count, outcomes=outcomes)
            seconds = afresh(study).seconds
            yield row(f"{count} outcomes", seconds, f"{seconds / count / alone:.2f}")
        yield row("The last with nothing to do", farmpipe("run", study).seconds, "")
        yield row("`check` of the last", farmpipe("check", study).seconds, "")

    def row(label: str, seconds: float, share: str) -> list[str]:
        return [label, f"{seconds:.1f}", f"{seconds / unit:.1f}", share]

    title = f"Several outcomes on simulated {_SAMPLES} x {_GENES:,}, with the panel and 20 splits"
    with tempfile.TemporaryDirectory() as folder:
        header = ["Work", "Seconds", "Units", "Share of as many studies"]
        print_table(title, header, rows(Path(folder)))


def _study(study: Path, count: int, **keys: object) -> Path:
    """Each trait follows three genes of its own, with as much noise as signal."""
    (study / "config").mkdir(parents=True)
    expression, rng = simulated(_SAMPLES, _GENES).expression, np.random.default_rng(0)
    signals = expression[rng.integers(_GENES, size=(3, count))].sum(axis=0).T
    traits = pd.DataFrame(signals / signals.std(axis=0) + rng.normal(size=signals.shape))
    traits = traits.rename(index="s{}".format, columns="trait_{}".format)
    traits.round(4).to_csv(study / "samples.tsv", sep="\t", index_label="sample")
    matrix = pd.DataFrame(expression, columns=traits.index).rename("g{}".format)
    matrix.round(4).to_csv(study / "matrix.tsv", sep="\t", index_label="gene")
    data = {"expression": "matrix.tsv", "samples": "samples.tsv", "simulated": True}
    set_keys(study, data=data, methods=["panel"], evaluation={"splits": 20}, **keys)
    return study
