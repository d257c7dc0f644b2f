"""Small simulated cohorts, and a whole study on one without the workflow."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.core.cohort import Coding, Cohort, Covariate
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Binary, Continuous, Survival
from farmpipe.deploy.model_file import write_model
from farmpipe.evaluation.predictions import Predictions
from farmpipe.methods.registry import methods_of
from farmpipe.methods.run import train
from farmpipe.stages.aggregate import aggregate
from farmpipe.stages.evaluate_splits import evaluate_splits
from farmpipe.storage.cohorts import write_cohort
from farmpipe.storage.tables import EVALUATION

DATA = Path(__file__).parent / "data"
HORIZON = 3.0
CODING = Coding(covariates=[Covariate("age"), Covariate("stage", ("I", "II"))])
QUICK = {"tuning": {"folds": 3}}


def dataset(outcome, groups=None, covariates=None):
    """No genes: for what only looks at the outcome."""
    covariates = np.empty((0, len(outcome))) if covariates is None else covariates
    return Dataset(np.empty((0, len(outcome))), outcome, covariates, groups)


def cohort(kind="binary", n=80, p=60, seed=0, genes=1.5, clinical=None):
    """One factor, with the signal in g0 and g1 and, if `clinical` is a number, in age.

    Cohorts with different seeds come from one population.
    """
    population, rng = np.random.default_rng(99), np.random.default_rng(seed)
    means, spreads = population.uniform(4, 11, p), population.lognormal(-0.7, 0.4, p)
    loadings = np.append([0, 0], population.normal(size=p - 2))
    z = rng.normal(size=(p, n)) + np.outer(loadings, rng.normal(size=n))
    covariates = np.array([rng.normal(60, 10, n).round(), rng.integers(0, 2, n)])
    risk = genes * (z[0] - z[1]) + (clinical or 0) * (covariates[0] - 60) / 10
    if kind == "survival":
        event, censored = rng.exponential(4 * np.exp(-risk)), rng.uniform(0, 12, n)
        outcome = Survival(1.0 * (event < censored), np.minimum(event, censored), horizon=HORIZON)
    elif kind == "binary":
        outcome = Binary(1.0 * (risk + rng.logistic(size=n) > 0))
    else:
        outcome = Continuous(risk + rng.normal(size=n))
    expression = (means[:, None] + spreads[:, None] * z).astype(np.float32)
    return Cohort(
        Dataset(expression, outcome, covariates[: 0 if clinical is None else 2]),
        genes=[f"g{gene}" for gene in range(p)],
        samples=[f"s{seed}_{sample}" for sample in range(n)],
        coding=Coding() if clinical is None else CODING,
        classes=[] if kind == "continuous" else ["no", "yes"],
    )


def run_study(folder, cohort, methods, splits=10, batches=1, annotation=None, **changes):
    evaluation = {"splits": splits} | changes.pop("evaluation", {})
    chosen = AnalysisSettings(methods=methods, evaluation=evaluation, **QUICK, **changes)
    rows = methods_of(chosen, bool(cohort.coding.terms))
    write_cohort(folder / "cohort.parquet", cohort)
    models = {method.name: folder / f"{method.name}.parquet" for method in rows}
    for method in rows:
        write_model(models[method.name], method.name, train(method, cohort.data), cohort)
    bounds = np.linspace(0, splits, batches + 1).astype(int).tolist()
    paths = [folder / f"batch_{start}.parquet" for start in bounds[:-1]]
    for path, start, stop in zip(paths, bounds, bounds[1:], strict=False):
        evaluate_splits(
            cohort=folder / "cohort.parquet",
            batch=path,
            methods=rows,
            indices=range(start, stop),
            settings=chosen.splitting,
        )
    names = ("summary", "signature", "differences", "by_size", "panel", "effects")
    aggregate(
        cohort=folder / "cohort.parquet",
        batches=paths[::-1],
        models=list(models.values()),
        annotation=annotation,
        predictions=folder / "predictions.parquet",
        evaluation=folder / "evaluation.parquet",
        methods=rows,
        splitting=chosen.splitting,
        settings=chosen.evaluation,
        spreadsheets={name: folder / f"{name}.tsv" for name in names},
    )
    results = EVALUATION.read(folder / "evaluation.parquet")
    return SimpleNamespace(
        folder=folder,
        cohort=cohort,
        models=models,
        methods=rows,
        tables=results.tables,
        facts=results.facts,
    )


def one_split(observed, score, predicted=None, weight=None, typical=0.5):
    """Predictions made up for each sample once."""
    n = len(score)
    return Predictions(
        split=np.zeros(n, dtype=int),
        sample=np.arange(n),
        observed=observed,
        weight=np.ones(n) if weight is None else weight,
        score=score,
        predicted=1 / (1 + np.exp(-score)) if predicted is None else predicted,
        typical=np.full(n, typical),
        gene_score=score,
        high_risk=score > 0,
    )


def repeated(predictions, times):
    """The same predictions in each of several splits."""
    columns = {name: np.tile(values, times) for name, values in vars(predictions).items()}
    return Predictions(**columns | {"split": np.arange(times).repeat(len(predictions.split))})


def stored(name):
    lines = [line.split("\t") for line in (DATA / name).read_text().splitlines()[1:]]
    return {name: np.array(values, dtype=float) for name, *values in lines}


def survival_table():
    return np.genfromtxt(DATA / "survival.tsv", names=True)
