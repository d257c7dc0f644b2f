"""Write the verdict, the tables of genes and of assumptions, and the report."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from farmpipe.cohorts.gene_identity import gene_symbols
from farmpipe.config.provenance import Provenance, config_text
from farmpipe.core.arrays import Columns, Map
from farmpipe.core.assumptions import assumptions_among, restored_notes
from farmpipe.core.cohort import Cohort
from farmpipe.evaluation.claims.genes import gene_table
from farmpipe.evaluation.claims.outcomes import Correction
from farmpipe.evaluation.claims.verdict import conclude
from farmpipe.evaluation.testability import idle_comparison
from farmpipe.inference.reported_sets import reported_sets
from farmpipe.inference.shared_signal import shared_signal
from farmpipe.methods.compared.fixed_scores import FixedScores
from farmpipe.methods.references import TECHNICAL
from farmpipe.methods.study_rows import Design
from farmpipe.readers.digests import file_digests
from farmpipe.report.data import ReportData
from farmpipe.report.page import build_report
from farmpipe.storage.atomic import write_text
from farmpipe.storage.cohorts import read_annotation, read_cohort, read_signatures
from farmpipe.storage.parquet import read_table
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import (
    ASSOCIATION,
    ASSUMPTIONS,
    CHECKLIST,
    EVALUATION,
    EVIDENCE,
    FACTORS,
    FIT,
    GENE_SETS,
    VALIDATION,
    ValidationFacts,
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
    validation_tables: Sequence[str],
    signatures: Sequence[str],
    published: Path,
    provenance: Provenance,
    gene_sets: str | None,
    late_files: Sequence[str],
    corrected: Path | None = None,
    outcome: str = "",
    apply: Map = map,
) -> None:
    """Publish the page, with a file for each of its figures and tables.

    A host workflow may have made the `late_files` during this run, so their digests are taken anew.
    With several outcomes, `corrected` has the correction of this `outcome`.
    """
    digests = dict(sorted((provenance.digests | file_digests(late_files)).items()))
    provenance = provenance.model_copy(update={"digests": digests})
    evaluated = EVALUATION.read(evaluation)
    validated = [VALIDATION.read(path) for path in validations]
    loaded = read_cohort(cohort)
    columns, spectrum = read_table(clinical)[0], FACTORS.read(factors)
    rows = Design.of(provenance.config).with_signatures(read_signatures(signatures))
    rows = rows.among(FixedScores(loaded.data).usable)
    doubts = list(filter(None, [idle_comparison(provenance.config, rows)]))
    weighed = EVIDENCE.read(evidence)
    sets = reported_sets(weighed.tables, provenance.config.evidence.fdr)
    tested = ASSOCIATION.read(association)
    has_rivals = len(loaded.data.covariates) > 0 or TECHNICAL.name in evaluated.facts["hurdles"]
    shared = shared_signal(sets, tested.columns("association"), has_rivals)
    correction = Correction(*json.loads(corrected.read_text())[outcome]) if corrected else None
    data = ReportData(
        cohort=loaded,
        study_rows=rows,
        clinical=columns,
        symbols=gene_symbols(loaded.genes, loaded.symbols | read_annotation(annotation)),
        factors=spectrum,
        fits={fit.facts["method"]: fit for fit in map(FIT.read, fits)},
        evaluation=evaluated,
        association=tested,
        gene_sets=GENE_SETS.read(gene_sets) if gene_sets else None,
        evidence=weighed,
        validations=validated,
        validation_tables=[read_table(path)[0] for path in validation_tables],
        verdict=conclude(evaluated, validated, doubts, sets, shared, correction),
        provenance=provenance,
    )
    table = gene_table(data.verdict, weighed, data.association, evaluated, validated, data.symbols)
    write_tsv(published / "tables/genes.tsv", table)
    write_tsv(published / "tables/assumptions.tsv", _assumption_table(loaded, validated))
    of_cohorts: list[Results[Any]] = [evaluated, *validated]
    for name in "ratios", "scores":
        if parts := [results.frame(name) for results in of_cohorts if name in results.tables]:
            joined = pd.concat(parts)
            write_tsv(
                published / f"tables/{name}.tsv", {key: joined[key] for key in joined.columns}
            )
    write_text(published / "config.yaml", config_text(provenance.config.model_dump(mode="json")))
    write_text(published / "requirements.txt", provenance.requirements())
    built = build_report(data, apply)
    CHECKLIST.check(built.checklist)
    write_tsv(published / "tables/checklist.tsv", built.checklist)
    for name, svg in built.figures.items():
        write_text(published / f"figures/{name}.svg", svg)
    for name, text in built.tables.items():
        write_text(published / f"tables/report/{name}.tsv", text)
    write_text(published / "verdict.json", data.verdict.model_dump_json(indent=2) + "\n")
    write_text(published / "report.html", built.html)


def _assumption_table(training: Cohort, validations: Sequence[Results[ValidationFacts]]) -> Columns:
    by_cohort = list(training.assumptions().items())
    for cohort in validations:
        notes = restored_notes(cohort.facts["notes_on_reading"])
        by_cohort.append((cohort.facts["name"], assumptions_among(notes)))
    rows = [(name, note) for name, notes in by_cohort for note in notes]
    table: Columns = {
        "cohort": [name for name, _ in rows],
        "subject": [note.subject for _, note in rows],
        "assumed": [str(note) for _, note in rows],
        "setting": [note.setting for _, note in rows],
    }
    ASSUMPTIONS.check(table)
    return table
