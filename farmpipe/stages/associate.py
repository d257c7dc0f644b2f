"""Test each gene's association with the outcome, on the whole cohort."""

from farmpipe.cohorts.audit.hurdles import with_rivals
from farmpipe.cohorts.gene_identity import gene_symbols
from farmpipe.inference.association import association_table, describe_test
from farmpipe.inference.directions import direction_table
from farmpipe.methods.training_set import TrainingSet
from farmpipe.storage.cohorts import read_annotation, read_cohort
from farmpipe.storage.preprocessing import read_factors, read_standardized
from farmpipe.storage.tables import ASSOCIATION
from farmpipe.storage.tsv import write_tsv


def associate(
    *,
    cohort: str,
    annotation: str | None,
    standardized: str,
    factors: str,
    table: str,
    association: str,
) -> None:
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
    write_tsv(table, genes)
    tables = {"association": genes, "directions": direction_table(loaded)}
    ASSOCIATION.results(tables, describe_test(training.data)).write(association)
