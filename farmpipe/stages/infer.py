"""Test single genes and sets of genes, on the whole cohort."""

from pathlib import Path

import numpy as np

from farmpipe.cohorts.audit.hurdles import with_rivals
from farmpipe.cohorts.gene_identity import gene_symbols
from farmpipe.cohorts.genes.matched_sets import load_gene_sets
from farmpipe.config.files import File
from farmpipe.core.fits.factors import no_factors
from farmpipe.deploy.model_file import read_model
from farmpipe.inference.association import association_table, describe_test
from farmpipe.inference.directions import direction_table
from farmpipe.inference.gene_evidence import gene_evidence
from farmpipe.inference.gene_sets import Target, gene_set_table, score_target
from farmpipe.methods.training_set import TrainingSet
from farmpipe.readers.digests import UNPLANNED, PlannedFiles, unchanged
from farmpipe.readers.files.source import Source
from farmpipe.storage.cohorts import read_annotation, read_cohort
from farmpipe.storage.preprocessing import read_factors, read_standardized
from farmpipe.storage.tables import ASSOCIATION, EVIDENCE, GENE_SETS, GeneSetFacts


def associate(
    *,
    cohort: str,
    annotation: str | None,
    standardized: str,
    factors: str,
    published: Path,
    association: str,
) -> None:
    """Test each gene's association with the outcome, on the whole cohort."""
    loaded, scaled = read_cohort(cohort), read_standardized(standardized)
    training = TrainingSet(
        scaled.samples_of(with_rivals(loaded.data)), scaled, read_factors(factors)
    )
    genes = association_table(training)
    genes["gene"] = names = loaded.names_of(genes["gene"])
    if symbols := gene_symbols(loaded.genes, loaded.symbols | read_annotation(annotation)):
        columns = list(genes.items())
        named = ("symbol", [symbols.get(gene, "") for gene in names])
        columns.insert(list(genes).index("gene") + 1, named)
        genes = dict(columns)
    tables = {"association": genes, "directions": direction_table(loaded)}
    results = ASSOCIATION.results(tables, describe_test(training.data))
    results.publish(published / "tables")
    results.write(association)


def weigh_genes(*, cohort: str, standardized: str, factors: str, evidence: str, seed: int) -> None:
    """Give each gene its probability, and find the credible sets, on the whole cohort."""
    loaded, scaled = read_cohort(cohort), read_standardized(standardized)
    training = TrainingSet(
        scaled.samples_of(with_rivals(loaded.data)), scaled, read_factors(factors)
    )
    found = gene_evidence(training, training.rng(seed))
    EVIDENCE.results(loaded.with_gene_names(found.tables), found.facts).write(evidence)


def relate_gene_sets(
    *,
    cohort: str,
    annotation: str | None,
    standardized: str,
    factors: str,
    model: str | None,
    published: Path,
    gene_sets: str,
    file: File,
    planned: PlannedFiles = UNPLANNED,
) -> None:
    """Test each set against each factor and against the score of any `model`."""
    loaded = read_cohort(cohort).with_symbols(read_annotation(annotation))
    scaled, frozen = read_standardized(standardized), read_model(model) if model else None
    with unchanged(planned):
        sets = load_gene_sets(Source.of(file, Path()), loaded, scaled.genes)
    training = TrainingSet(
        scaled.samples_of(with_rivals(loaded.data)), scaled, no_factors(scaled.values)
    )
    scores = read_factors(factors).scores
    targets = {f"factor_{k}": Target(row, row[None]) for k, row in enumerate(scores, 1)}
    if frozen:
        named = frozen.model.link.named(f"{frozen.method}_score", frozen.model.weights)
        for (name, weights), target in zip(named.items(), training.by_target(), strict=True):
            by_gene = dict(zip(frozen.genes, weights, strict=True))
            scaled_genes = loaded.names_of(scaled.genes)
            targets[name] = score_target(
                target, np.array([by_gene.get(g, 0.0) for g in scaled_genes])
            )
    tested = gene_set_table(training, targets, sets.gene_of_row, sets.members)
    facts: GeneSetFacts = {"method": frozen.method if frozen else "", "summary": sets.summary()}
    results = GENE_SETS.results({"gene_sets": tested}, facts)
    results.publish(published / "tables")
    results.write(gene_sets)
