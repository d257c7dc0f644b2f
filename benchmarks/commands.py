"""Whole commands, as a user types them, on all cores."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.cohorts import simulated
from benchmarks.loading import Cost, megabytes, write_files
from benchmarks.timing import print_table, verdict
from farmpipe.config.analysis import AnalysisSettings

PUBLISHED = ["farmselect", "lasso", "scad", "elastic_net"]
COMPILE = """
import time
from benchmarks.cohorts import simulated
from benchmarks.solver import METHODS, prepare, train
from farmpipe.inference.gene_evidence import gene_evidence
start = time.perf_counter()
for method in METHODS.values():
    train(method, simulated(30, 20))
training = prepare(METHODS["map"], simulated(30, 20))
gene_evidence(training, training.rng(1), steps=10)
print(time.perf_counter() - start)
"""
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_maxrss, used.ru_utime + used.ru_stime)
"""


def whole_commands(unit: float, studies: dict[str, Path]) -> None:
    def row(label: str, cost: Cost, units: float | None, memory: float | None = None) -> list[str]:
        goals = [verdict(f"{units} units", cost.seconds <= units * unit)] if units else []
        goals += [verdict(f"{memory:,.0f} MB", cost.megabytes <= memory)] if memory else []
        peak = f"{cost.megabytes:,.0f}" if cost.megabytes else ""
        return [label, f"{cost.seconds:.1f}", f"{cost.seconds / unit:.1f}", peak, "; ".join(goals)]

    def rows(folder: Path) -> Iterator[list[str]]:
        cold = _python("-c", COMPILE, XDG_CACHE_HOME=str(folder / "cache"))
        _python("-c", COMPILE)  # The runs below use the user's own cache.
        yield row("Compile the kernels, once per install", Cost(float(cold), 0), 20)
        study = folder / "simulated"
        farmpipe("init", study, "--example", "simulated")
        set_keys(study, methods=AnalysisSettings().model_dump(mode="json")["methods"])
        yield row("`run`: simulated example, the six default methods", plain := afresh(study), 13)
        yield from _own_jobs(study, unit)
        set_keys(study, decision={"sensitivity": 0.9})
        cost = afresh(study)
        times = cost.seconds / plain.seconds
        goal = verdict(f"2 times; is {times:.1f}", times <= 2)
        yield [*row("`run`: the same with `decision`", cost, None)[:-1], goal]
        set_keys(study, methods=PUBLISHED, decision=None)
        yield row("`run`: the same with four methods and no `decision`", afresh(study), 8.5)
        yield row("`run` with nothing to do", _typical("run", study), 2)
        yield row("`check`", _typical("check", study), 0.55)
        files = study / "results/models/farmselect.parquet", *study.glob("data/*expression.tsv")
        yield row("`predict`, 246 samples", _typical("predict", *files), 0.45)
        set_keys(study, evaluation={"splits": 0})
        yield row("`run`: the same with `splits: 0`", afresh(study), None)
        farmpipe("init", study := folder / "leukemia", "--example", "leukemia")
        yield row("`run`: leukemia example", afresh(study), 20)
        yield from _own_jobs(study, unit)
        set_keys(study, panel={"size": 12})
        cost, busy = _measured("run", study)
        goal = verdict(f"1.6 cores busy; are {busy:.2f}", busy >= 1.6)
        yield [*row("`run`: the same after a change of `panel.size`", cost, None)[:-1], goal]
        for name, other in studies.items():
            yield row(f"`run`: {name}, as configured", afresh(_copy(other, folder)), None)
        label = "`run`: simulated 2,000 x 20,000, survival, ten splits of the default methods"
        yield row(label, afresh(study := _survival_study(folder / "survival")), 38)
        yield from _own_jobs(study, unit)
        large = folder / "large"
        (large / "config").mkdir(parents=True)
        write_files(large, 60_000, 1000)
        data = {"expression": "rows.tsv", "samples": "samples.tsv", "simulated": True}
        set_keys(large, data=data, outcome={"column": "y"}, evaluation={"splits": 20})
        label = "`run`: simulated 1,000 x 60,000, 20 splits of the six default methods"
        yield row(label, afresh(large), 200, 4 * 240 + 400)

    with tempfile.TemporaryDirectory() as folder:
        header = ["Command", "Seconds", "Units", "Largest process, MB", "Target"]
        print_table("Whole commands", header, rows(Path(folder)))


def _own_jobs(study: Path, unit: float) -> Iterator[list[str]]:
    """Yield a row of what the evidence and the random genes took of one core, from their logs."""
    for label, rule in ("evidence", "weigh_genes"), ("random genes", "random_genes"):
        *_, took, _, _, peak, _ = (study / f"logs/{rule}.log").read_text().split()
        yield [f"of which the {label}, on one core", took, f"{float(took) / unit:.1f}", peak, ""]


def _survival_study(study: Path) -> Path:
    (study / "config").mkdir(parents=True)
    cohort = simulated(2000, 20_000, "survival")
    samples = pd.DataFrame(cohort.outcome.columns()).rename("s{}".format)
    samples.to_csv(study / "samples.tsv", sep="\t", index_label="sample")
    matrix = pd.DataFrame(cohort.expression, columns=samples.index).rename("g{}".format)
    matrix.to_parquet(study / "matrix.parquet")
    data = {"expression": "matrix.parquet", "samples": "samples.tsv", "simulated": True}
    outcome = {"type": "survival", "column": "observed", "time": "time"}
    set_keys(study, data=data, outcome=outcome, evaluation={"splits": 10})
    return study


def farmpipe(*arguments: object) -> Cost:
    return _measured(*arguments)[0]


def _measured(*arguments: object) -> tuple[Cost, float]:
    """Return a command's cost, and how many cores it kept busy.

    It is started by a small process, since a child's peak memory begins at its parent's.
    """
    start = time.perf_counter()
    command = [sys.executable, "-m", "farmpipe", *map(str, arguments)]
    peak, used = _python("-S", "-c", MEASURE, *command).split()
    seconds = time.perf_counter() - start
    return Cost(seconds, megabytes(int(peak))), float(used) / seconds


def _python(*arguments: str, **variables: str) -> str:
    """Without the limit on threads under which the fits are timed."""
    environment = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, env=environment | variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def _typical(*arguments: object) -> Cost:
    return sorted(farmpipe(*arguments) for _ in range(5))[2]


def afresh(study: Path) -> Cost:
    shutil.rmtree(study / "results", ignore_errors=True)
    return farmpipe("run", study)


def set_keys(study: Path, **keys: object) -> None:
    path = study / "config/config.yaml"
    path.write_text(
        yaml.safe_dump((yaml.safe_load(path.read_text()) if path.exists() else {}) | keys)
    )


def _copy(study: Path, folder: Path) -> Path:
    """Links to a study's inputs, so that its own results are left alone."""
    copy = Path(tempfile.mkdtemp(dir=folder))
    for entry in study.iterdir():
        if entry.name not in ("results", "logs", ".snakemake"):
            (copy / entry.name).symlink_to(entry)
    return copy
