"""Gather the results, and write the report's page and its figures."""

from collections.abc import Sequence
from pathlib import Path

from farmpipe.config.provenance import Provenance
from farmpipe.report.data import ReportData
from farmpipe.report.page import build_report
from farmpipe.storage.cohorts import read_annotation, read_cohort
from farmpipe.storage.parquet import read_table, replacing
from farmpipe.storage.tables import ASSOCIATION, EVALUATION, FACTORS, FIT, VALIDATION


def report(
    *,
    cohort: str,
    clinical: str,
    annotation: str | None,
    factors: str,
    fits: Sequence[str],
    evaluation: str,
    association: str,
    validations: Sequence[str],
    page: str,
    figures: str,
    provenance: Provenance,
) -> None:
    """Write the page, and each of its figures into the folder `figures`."""
    data = ReportData(
        cohort=read_cohort(cohort),
        clinical=read_table(clinical)[0],
        symbols=read_annotation(annotation),
        factors=FACTORS.read(factors),
        fits={fit.facts["method"]: fit for fit in map(FIT.read, fits)},
        evaluation=EVALUATION.read(evaluation),
        association=ASSOCIATION.read(association),
        validations=[VALIDATION.read(path) for path in validations],
        provenance=provenance,
    )
    built = build_report(data)
    for name, svg in built.figures.items():
        _write(Path(figures, f"{name}.svg"), svg)
    _write(page, built.html)


def _write(path: str | Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())
