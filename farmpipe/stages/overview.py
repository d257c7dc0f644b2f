"""Write the tables, the verdict and the page that set a study's outcomes side by side."""

from collections.abc import Sequence
from pathlib import Path

from farmpipe.config.outcomes import SeveralOutcomes
from farmpipe.config.provenance import Provenance, config_text
from farmpipe.evaluation.claims.verdict import Verdict
from farmpipe.evaluation.tables.outcomes import Analysed, outcome_table, overall, recurring_genes
from farmpipe.report.overview import build_overview
from farmpipe.storage.atomic import write_text
from farmpipe.storage.outcome_list import read_outcomes
from farmpipe.storage.tables import EVALUATION, OVERVIEW


def overview(
    *,
    cohorts: Path,
    evaluations: Sequence[Path],
    reports: Sequence[Path],
    published: Path,
    study: SeveralOutcomes,
    provenance: Provenance,
) -> None:
    """`evaluations` and `reports` have the analysed outcomes in one order."""
    listed = read_outcomes(cohorts)
    results = {
        evaluation.parent.name: _analysed(evaluation, report, provenance)
        for evaluation, report in zip(evaluations, reports, strict=True)
    }
    outcomes, genes = outcome_table(listed, results), recurring_genes(listed, results)
    verdict = overall(outcomes, any(each.verdict.simulated for each in results.values()))
    tables = OVERVIEW.results({"outcomes": outcomes, "recurring_genes": genes}, {})
    tables.publish(published / "tables")
    write_text(published / "config.yaml", config_text(study.values))
    write_text(published / "requirements.txt", provenance.requirements())
    write_text(published / "verdict.json", verdict.model_dump_json(indent=2) + "\n")
    write_text(published / "report.html", build_overview(verdict, outcomes, genes, results))


def _analysed(evaluation: Path, report: Path, provenance: Provenance) -> Analysed:
    verdict = Verdict.model_validate_json((report / "verdict.json").read_bytes())
    stored = EVALUATION.read(evaluation)
    signatures, genes = stored.columns("signature"), {}
    if verdict.primary in provenance.config.methods:  # A given signature is the same for all.
        symbols = dict(zip(signatures["gene"], signatures.get("symbol", []), strict=False))
        genes = {gene: symbols.get(gene) or gene for gene in verdict.genes}
    return Analysed(verdict, stored.facts["samples"], genes)
