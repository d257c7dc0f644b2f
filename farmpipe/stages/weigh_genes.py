"""Give each gene its probability, and find the credible sets, on the whole cohort."""

from farmpipe.cohorts.audit.hurdles import with_rivals
from farmpipe.inference.gene_evidence import gene_evidence
from farmpipe.methods.training_set import TrainingSet
from farmpipe.storage.cohorts import read_cohort
from farmpipe.storage.preprocessing import read_factors, read_standardized
from farmpipe.storage.tables import EVIDENCE


def weigh_genes(*, cohort: str, standardized: str, factors: str, evidence: str, seed: int) -> None:
    loaded, scaled = read_cohort(cohort), read_standardized(standardized)
    training = TrainingSet(
        scaled.samples_of(with_rivals(loaded.data)), scaled, read_factors(factors)
    )
    found = gene_evidence(training, training.rng(seed))
    EVIDENCE.results(loaded.with_gene_names(found.tables), found.facts).write(evidence)
