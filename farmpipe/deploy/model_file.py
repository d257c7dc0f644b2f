"""The frozen model on disk: a Parquet table with a row a gene, and the rest as JSON metadata."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import assert_never

import numpy as np
import pyarrow as pa

from farmpipe import __version__
from farmpipe.core.arrays import Columns, Floats
from farmpipe.core.cohort import Coding, Cohort
from farmpipe.core.errors import InputError
from farmpipe.core.fits.model import Cutoff, Model
from farmpipe.core.fits.result import Result
from farmpipe.core.links import ClassLink, HazardLink, IdentityLink, Kind, Link, LogitLink
from farmpipe.core.outcome_base import TimeScale
from farmpipe.deploy.frozen import FrozenModel, freeze
from farmpipe.deploy.references.covariates import CovariateReference
from farmpipe.deploy.references.pattern import PatternReference
from farmpipe.deploy.references.scale import ScaleReference, ScoreRange
from farmpipe.deploy.references.trace import TrainingTrace
from farmpipe.storage.parquet import Facts, read_table, write_table

FORMAT = 5
"""Raise this whenever the layout or its meaning changes, and keep reading the earlier ones."""

_DAMAGE = (
    pa.ArrowException,
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    AssertionError,
)
"""What reading raises where a byte of the file, and so any name, type or length, is wrong."""
_NO_HAZARD = {"cutoff": 0.0, "baseline_survival": 1.0}
"""The format has these keys for every kind of outcome."""
_GENE_COLUMNS = "center", "fill", "spread", "lower", "upper"

CHECKSUM = "checksum"
"""Its key among the facts."""


def write_model(path: str | Path, method: str, result: Result, cohort: Cohort) -> None:
    """Freeze a fit on the whole cohort, and write it."""
    save_model(path, freeze(method, result, cohort))


def annotate_model(source: str | Path, path: str | Path, cohort: Cohort) -> None:
    """Copy a model file with what its training cohort, now annotated, says of the probes."""
    frozen = read_model(source)
    coding = replace(frozen.coding, probe_offsets=cohort.coding.probe_offsets)
    save_model(path, replace(frozen, symbols=cohort.symbols, coding=coding))


def save_model(path: str | Path, frozen: FrozenModel) -> None:
    """Write a model in the current format, with the symbols of the genes that it reads."""
    model = frozen.model
    coefficients = np.full(model.weights.shape, np.nan)
    coefficients[frozen.selected] = frozen.coefficients
    table: Columns = {
        "gene": np.array(frozen.genes, dtype=object),
        **model.link.named("weight", model.weights.astype(np.float64)),
        **{name: getattr(model, name).astype(np.float64) for name in _GENE_COLUMNS},
        "mean": frozen.mean,
        "sd": frozen.sd,
        "selected": np.isin(np.arange(len(frozen.genes)), frozen.selected),
        **model.link.named("coefficient", coefficients),
    }
    needed = [*frozen.genes_to_read, *frozen.coding.normalisation_genes]
    offsets = frozen.coding.probe_offsets
    coding = replace(
        frozen.coding, probe_offsets={gene: offsets[gene] for gene in needed if gene in offsets}
    )
    facts: Facts = {
        "model_format": FORMAT,
        "farmpipe": __version__,
        "method": frozen.method,
        "kind": frozen.kind,
        "intercept": _without_nan(model.intercept),
        "fills_low": model.fills_low,
        "sums_to_zero": model.sums_to_zero,
        "pooled": model.pooled,
        "decision": asdict(model.cutoff) if model.cutoff else None,
        **_NO_HAZARD | asdict(model.link),
        "classes": frozen.classes,
        "horizon": frozen.horizon,
        "time_scale": frozen.time_scale,
        "simulated": frozen.simulated,
        "calibration": frozen.transfer,
        "yardsticks": [_reference_facts(reference) for reference in frozen.scale_references],
        "pattern": _reference_facts(frozen.pattern) if frozen.pattern else None,
        "score_range": frozen.score_range and list(map(_without_nan, frozen.score_range)),
        "trace": asdict(frozen.trace) if frozen.trace else None,
        "coding": coding.to_facts(),
        "covariate_weights": model.covariate_weights.tolist(),
        "covariate_fill": model.covariate_fill.tolist(),
        "covariate_references": [each._asdict() for each in frozen.covariate_references],
        "symbols": {gene: frozen.symbols[gene] for gene in needed if gene in frozen.symbols},
    }
    write_table(path, table, facts | {CHECKSUM: checksum(table, facts)})


def copy_with_cutoff(source: str | Path, path: str | Path, cutoff: Cutoff) -> None:
    """Write the model in `source` again, with this cut-off."""
    frozen = read_model(source)
    save_model(path, replace(frozen, model=replace(frozen.model, cutoff=cutoff)))


def is_model_file(path: Path) -> bool:
    """Tell a model from any other file, such as a table of genes."""
    try:
        return path.suffix == ".parquet" and "model_format" in read_table(path)[1]
    except _DAMAGE:
        return False


def read_model(path: str | Path) -> FrozenModel:
    """Read a model file, and refuse one that is damaged or of a later format."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}. A study writes them to results/models/.")
    try:
        table, facts = read_table(path)
        _check_format(path, table, facts)
        return _frozen_model(table, facts)
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            f"{path} is not a farmpipe model, or is incomplete or damaged. Give an intact file "
            "from a study's results/models/ first, and the expression file second."
        ) from None


def _frozen_model(table: Columns, facts: Facts) -> FrozenModel:
    if facts["model_format"] == 1:
        table["center"], facts["fills_low"] = table["fill"], False
    link = _link(facts)
    weights = link.gathered("weight", table)
    model = Model(
        link=link,
        intercept=_numbers(facts["intercept"]),
        weights=weights,
        genes=np.arange(len(table["gene"])),
        fills_low=facts["fills_low"],
        sums_to_zero=facts.get("sums_to_zero", False),
        pooled=facts.get("pooled", False),
        cutoff=Cutoff(**facts["decision"]) if facts.get("decision") else None,
        covariate_weights=_numbers(facts["covariate_weights"]).reshape(-1, *weights.shape[1:]),
        covariate_fill=np.array(facts["covariate_fill"], dtype=np.float64),
        **{name: table[name] for name in _GENE_COLUMNS},
    )
    selected = np.flatnonzero(table["selected"])
    pattern, score_range = facts.get("pattern"), facts.get("score_range")
    return FrozenModel(
        method=facts["method"],
        model=model,
        genes=list(table["gene"]),
        mean=table["mean"],
        sd=table["sd"],
        selected=selected,
        coefficients=link.gathered("coefficient", table)[selected],
        coding=_coding(facts),
        scale_references=[ScaleReference(*_reference_fields(each)) for each in facts["yardsticks"]],
        pattern=PatternReference(*_reference_fields(pattern)) if pattern else None,
        score_range=ScoreRange(*map(_numbers, score_range)) if score_range else None,
        covariate_references=[
            CovariateReference(**each) for each in facts.get("covariate_references", [])
        ],
        classes=facts["classes"],
        horizon=facts["horizon"],
        time_scale=TimeScale(*facts.get("time_scale", ["", facts.get("time_unit")])),
        transfer=facts.get("calibration", ""),
        simulated=facts["simulated"],
        symbols=facts.get("symbols", {}),
        trace=TrainingTrace(**facts["trace"]) if facts.get("trace") else None,
    )


def read_models(paths: Iterable[str | Path]) -> dict[str, FrozenModel]:
    """Read several models, by the name of their method."""
    return {frozen.method: frozen for frozen in map(read_model, paths)}


def _coding(facts: Facts) -> Coding:
    coding = Coding.from_facts(facts["coding"])
    if facts["model_format"] == 1:
        return replace(coding, by_upper_quartile=True, dates_apart=False)
    return coding


def _link(facts: Facts) -> Link:
    kind: Kind = facts["kind"]
    match kind:
        case "binary":
            return LogitLink()
        case "multiclass":
            return ClassLink(tuple(facts["classes"]))
        case "continuous":
            return IdentityLink()
        case "survival":
            return HazardLink(facts["cutoff"], facts["baseline_survival"])
        case _:
            assert_never(kind)


def _reference_facts(reference: ScaleReference | PatternReference) -> list:
    genes, *numbers = astuple(reference)
    return [genes, *map(_without_nan, numbers)]


def _reference_fields(facts: list) -> list:
    """Undo `_reference_facts`."""
    genes, *numbers = facts
    return [genes, *map(_numbers, numbers)]


def _numbers(stored: list | float) -> Floats:
    """Undo `_without_nan`."""
    return np.array(stored, dtype=np.float64)[()]


def _without_nan(values: Floats | float) -> list | float:
    """JSON has null, and no NaN."""
    return np.where(np.isnan(values), np.array(None), values).tolist()


def _check_format(path: str | Path, table: Columns, facts: Facts) -> None:
    """Verify the checksum before the format's number, which may be what is damaged."""
    needs_checksum = CHECKSUM in facts or 1 < facts["model_format"] <= FORMAT
    if needs_checksum and facts.get(CHECKSUM) != checksum(table, facts):
        raise InputError(
            f"{path} is damaged or was edited: its content does not match its checksum. Copy it "
            "again from the study's results/models/, or run the study again."
        )
    if facts["model_format"] > FORMAT:
        raise InputError(
            f"{path} has model format {facts['model_format']}, and farmpipe {__version__} "
            f"reads up to format {FORMAT}. Upgrade farmpipe."
        )


def checksum(table: Columns, facts: Facts) -> str:
    """Return the SHA-256 of every column and every other fact, as all formats from 2 on have it."""
    others = {key: value for key, value in facts.items() if key != CHECKSUM}
    digest = hashlib.sha256(json.dumps([others, list(table)]).encode())
    for column in map(np.asarray, table.values()):
        if column.dtype.kind in "OU":
            digest.update(json.dumps(column.tolist()).encode())
        else:
            digest.update(column.astype("<f8").tobytes())
    return digest.hexdigest()
