"""Gather the results, and write the verdict, the table of genes, and the report."""

from collections.abc import Sequence
from pathlib import Path

from farmpipe.cohorts.gene_identity import gene_symbols
from farmpipe.config.provenance import Provenance
from farmpipe.evaluation.claims.genes import gene_table
from farmpipe.evaluation.claims.verdict import conclude
from farmpipe.evaluation.testability import idle_comparison
from farmpipe.inference.confounders import confounder_warnings
from farmpipe.inference.reported_sets import reported_sets
from farmpipe.report.data import ReportData
from farmpipe.report.page import build_report
from farmpipe.storage.atomic import replacing
from farmpipe.storage.cohorts import read_annotation, read_cohort
from farmpipe.storage.parquet import read_table
from farmpipe.storage.tables import (
    ASSOCIATION,
    EVALUATION,
    EVIDENCE,
    FACTORS,
    FIT,
    GENE_SETS,
    VALIDATION,
)
from farmpipe.storage.tsv import write_tsv


def report(
    *,
    cohort: str,
    clinical: str,
    annotation: str | None,
    factors: str,
    fits: Sequence[str],
    evaluation: str,
    association: str,
    evidence: str,
    validations: Sequence[str],
    genes: str,
    verdict: str,
    page: str,
    figures: str,
    tables: str,
    provenance: Provenance,
    gene_sets: str | None = None,
) -> None:
    """Write the page, and fill the folders `figures` and `tables` with a file for each."""
    evaluated = EVALUATION.read(evaluation)
    validated = [VALIDATION.read(path) for path in validations]
    loaded = read_cohort(cohort)
    columns, spectrum = read_table(clinical)[0], FACTORS.read(factors)
    outcome = provenance.config.outcome
    doubts = confounder_warnings(loaded, columns, spectrum, [outcome.column, *outcome.time_columns])
    doubts += filter(None, [idle_comparison(provenance.config)])
    weighed = EVIDENCE.read(evidence)
    sets = reported_sets(weighed.tables, provenance.config.evidence.fdr)
    data = ReportData(
        cohort=loaded,
        clinical=columns,
        symbols=gene_symbols(loaded.genes, loaded.symbols | read_annotation(annotation)),
        factors=spectrum,
        fits={fit.facts["method"]: fit for fit in map(FIT.read, fits)},
        evaluation=evaluated,
        association=ASSOCIATION.read(association),
        gene_sets=GENE_SETS.read(gene_sets) if gene_sets else None,
        evidence=weighed,
        validations=validated,
        verdict=conclude(evaluated, validated, doubts, sets),
        provenance=provenance,
    )
    table = gene_table(data.verdict, weighed, data.association, evaluated, validated, data.symbols)
    write_tsv(genes, table)
    built = build_report(data)
    for name, svg in built.figures.items():
        _write(Path(figures, f"{name}.svg"), svg)
    for name, text in built.tables.items():
        _write(Path(tables, f"{name}.tsv"), text)
    _write(verdict, data.verdict.model_dump_json(indent=2) + "\n")
    _write(page, built.html)


def _write(path: str | Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())
