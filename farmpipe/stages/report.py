"""The report rule: gathers the results, and writes the page and its figures."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from farmpipe.core.cohort import read_annotation, read_cohort
from farmpipe.report.data import ReportData, Stored
from farmpipe.report.page import build_report
from farmpipe.storage.parquet import read_table, read_tables, replacing


def report(
    *,
    cohort: str | Path,
    clinical: str | Path,
    annotation: str | Path | None,
    factors: str | Path,
    fits: Sequence[str | Path],
    evaluation: str | Path,
    association: str | Path,
    validations: Sequence[str | Path],
    page: str | Path,
    figures: str | Path,
    provenance: Mapping[str, Any],
) -> None:
    """Each fit file is named after its method."""
    genes, test = read_table(association)
    study = ReportData(
        cohort=read_cohort(cohort),
        clinical=read_table(clinical)[0],
        symbols=read_annotation(annotation),
        factors=Stored(*read_tables(factors)),
        fits={Path(fit).stem: Stored(*read_tables(fit)) for fit in fits},
        evaluation=Stored(*read_tables(evaluation)),
        association=Stored({"association": genes}, test),
        validations=[Stored(*read_tables(path)) for path in validations],
        provenance=provenance,
    )
    built = build_report(study)
    for name, svg in built.figures.items():
        _write(Path(figures, f"{name}.svg"), svg)
    _write(page, built.html)


def _write(path: str | Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())
