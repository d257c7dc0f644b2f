"""Find the gene sets that the factors and the score of the whole cohort follow."""

from pathlib import Path

import numpy as np

from farmpipe.cohorts.audit.hurdles import with_rivals
from farmpipe.cohorts.genes.matched_sets import load_gene_sets
from farmpipe.config.gene_sets import GeneSetSettings
from farmpipe.core.fits.factors import no_factors
from farmpipe.deploy.model_file import read_model
from farmpipe.inference.gene_sets import Target, gene_set_table, score_target
from farmpipe.methods.training_set import TrainingSet
from farmpipe.readers.digests import UNPLANNED, PlannedFiles, unchanged
from farmpipe.readers.files.source import Source
from farmpipe.storage.cohorts import read_annotation, read_cohort
from farmpipe.storage.preprocessing import read_factors, read_standardized
from farmpipe.storage.tables import GENE_SETS, GeneSetFacts
from farmpipe.storage.tsv import write_tsv


def relate_gene_sets(
    *,
    cohort: str,
    annotation: str | None,
    standardized: str,
    factors: str,
    model: str,
    table: str,
    gene_sets: str,
    settings: GeneSetSettings,
    planned: PlannedFiles = UNPLANNED,
) -> None:
    """Test each set against each factor and against the score of `model`."""
    loaded = read_cohort(cohort).with_symbols(read_annotation(annotation))
    scaled, frozen = read_standardized(standardized), read_model(model)
    with unchanged(planned):
        sets = load_gene_sets(Source.of(settings.file, Path()), loaded, scaled.genes)
    training = TrainingSet(
        scaled.samples_of(with_rivals(loaded.data)), scaled, no_factors(scaled.values)
    )
    scores = read_factors(factors).scores
    targets = {f"factor_{k}": Target(row, row[None]) for k, row in enumerate(scores, 1)}
    named = frozen.model.link.named(f"{frozen.method}_score", frozen.model.weights)
    for (name, own), target in zip(named.items(), training.by_target(), strict=True):
        by_gene = dict(zip(frozen.genes, own, strict=True))
        weights = np.array([by_gene.get(gene, 0.0) for gene in loaded.names_of(scaled.genes)])
        targets[name] = score_target(target, weights)
    tested = gene_set_table(training, targets, sets.gene_of_row, sets.members)
    write_tsv(table, tested)
    facts: GeneSetFacts = {"method": frozen.method, "summary": sets.summary()}
    GENE_SETS.results({"gene_sets": tested}, facts).write(gene_sets)
