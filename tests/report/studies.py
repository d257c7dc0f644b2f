"""Small simulated studies, run through the real stages without the workflow."""

import csv
from contextlib import chdir

import numpy as np

from farmpipe.config.provenance import Provenance
from farmpipe.config.reading import validate_config
from farmpipe.methods.registry import methods_of
from farmpipe.stages import (
    aggregate,
    associate,
    estimate_factors,
    evaluate_splits,
    fit,
    load,
    load_annotation,
    load_validation,
    standardize,
    validate,
)

AWKWARD = ("<script>hit=1</script>", "$x^2$ \\b & 基因")
OUTCOMES = {
    "binary": {"column": "status", "positive": "ill"},
    "continuous": {"type": "continuous", "column": "level"},
    "survival": {"type": "survival", "column": "event", "time": "years", "horizon": 3},
}


def write_files(folder, n=90, p=80, signal=1.6, factor=1.0, age_effect=0.0, names=(), seed=0):
    """The first two genes carry the signal, and a batch moves all the others."""
    rng = np.random.default_rng(seed)
    batch = np.arange(n) % 3
    loadings = factor * np.append([0, 0], rng.normal(size=p - 2))
    z = rng.normal(size=(p, n)) + np.outer(loadings, batch - 1 + 0.3 * rng.normal(size=n))
    age = rng.normal(60, 10, n).round()
    risk = signal * (z[0] - z[1]) + age_effect * (age - 60) / 10
    failure, censoring = rng.exponential(4 * np.exp(-risk)), rng.uniform(0, 12, n)
    clinical = {
        "sample": [f"s{sample}" for sample in range(n)],
        "status": np.where(risk + rng.logistic(size=n) > 0, "ill", "well"),
        "level": (risk + rng.normal(size=n)).round(3),
        "event": (failure < censoring).astype(int),
        "years": np.minimum(failure, censoring).round(4),
        "age": age,
        "stage": rng.choice(["I", "II", "III"], n),
        "batch": batch + 1,
        "site": np.where(np.arange(n) < 2 * n // 3, "first", "second"),
    }
    genes = [*names, *(f"g{gene}" for gene in range(len(names), p))]
    rows = ([gene, *values] for gene, values in zip(genes, (8 + z).round(3), strict=True))
    write_tsv(folder / "expression.tsv", [["gene", *clinical["sample"]], *rows])
    write_tsv(folder / "samples.tsv", [list(clinical), *zip(*clinical.values(), strict=True)])
    return clinical


def write_tsv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t").writerows(rows)


def config(kind="binary", data=None, **keys):
    return {
        "data": {"expression": "expression.tsv", "samples": "samples.tsv"} | (data or {}),
        "outcome": OUTCOMES[kind],
        "methods": ["lasso"],
        "tuning": {"folds": 3},
        "evaluation": {"splits": 10},
    } | keys


def run_stages(folder, keys):
    """Every stage before the report, whose keyword arguments are returned."""
    typed = validate_config(keys)
    files = {
        name: folder / f"{name}.parquet"
        for name in ("cohort", "clinical", "annotation", "factors", "association", "evaluation")
    }
    cohort, factors, scaled = files["cohort"], files["factors"], folder / "scaled.parquet"
    methods = methods_of(typed, bool(typed.covariates))
    models, fits = (
        [folder / kind / f"{m.name}.parquet" for m in methods] for kind in ("model", "fit")
    )
    with chdir(folder):
        load.load(cohort=cohort, clinical=files["clinical"], settings=typed.cohort_settings())
        load_annotation.load_annotation(
            cohort=cohort, annotation=files["annotation"], settings=typed.annotation_settings()
        )
        standardize.standardize_cohort(cohort=cohort, standardized=scaled, robust=False)
        estimate_factors.estimate_cohort_factors(
            standardized=scaled, factors=factors, settings=typed.factors
        )
        inputs = {"cohort": cohort, "standardized": scaled, "factors": factors}
        fit.fit(methods=methods, models=models, fits=fits, **inputs)
        associate.associate(table="association.tsv", association=files["association"], **inputs)
        splits = typed.evaluation.splits
        evaluate_splits.evaluate_splits(
            cohort=cohort,
            batch="batch",
            methods=methods,
            indices=range(splits),
            settings=typed.splitting,
        )
        tables = ("summary", "signature", "differences", "by_size")
        aggregate.aggregate(
            batches=["batch"],
            models=models,
            annotation=files["annotation"],
            evaluation=files["evaluation"],
            spreadsheets={name: f"{name}.tsv" for name in tables},
            predictions="predictions.parquet",
            cohort=cohort,
            methods=methods,
            splitting=typed.splitting,
            settings=typed.evaluation,
        )
        validations = [_validate(folder, e, typed, methods, models) for e in typed.validation]
    return files | {
        "fits": fits,
        "validations": validations,
        "page": folder / "report.html",
        "figures": folder / "figures",
        "provenance": Provenance(
            config=typed,
            versions={"farmpipe": "1.2.3"},
            digests={"expression.tsv": "ab" * 32},
            code="c0de",
        ),
    }


def _validate(folder, entry, config, methods, models):
    loaded, evaluation = (folder / entry.name / f"{n}.parquet" for n in ("cohort", "evaluation"))
    load_validation.load_validation(
        training="cohort.parquet", cohort=loaded, settings=config.validation_settings(entry.name)
    )
    validate.validate(
        cohort="cohort.parquet",
        validation=loaded,
        factors="factors.parquet",
        models=models,
        name=entry.name,
        standardize=entry.standardize,
        summary=loaded.with_name("summary.tsv"),
        predictions=loaded.with_name("predictions.tsv"),
        evaluation=evaluation,
        methods=methods,
        seed=config.seed,
    )
    return evaluation
