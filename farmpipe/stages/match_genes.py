"""Match the user's annotation and gene lists with the genes of the training cohort."""

from farmpipe.cohorts.genes.panel_lists import match_gene_lists
from farmpipe.config.analysis import PanelSettings
from farmpipe.config.inputs import SymbolSettings
from farmpipe.readers.digests import UNPLANNED, PlannedFiles, unchanged
from farmpipe.readers.genes.annotation import read_symbols
from farmpipe.storage.cohorts import read_annotation, read_cohort, write_gene_lists
from farmpipe.storage.parquet import read_facts, write_table


def load_annotation(
    *,
    cohort: str,
    annotation: str,
    settings: SymbolSettings,
    planned: PlannedFiles = UNPLANNED,
) -> None:
    """Write the symbols of the cohort's genes. Without an annotation file the table is empty."""
    symbols = {}
    if settings.annotation:
        facts = read_facts(cohort)
        genes = [*facts["genes"], *facts["coding"]["normalisation_genes"]]
        with unchanged(planned):
            symbols = read_symbols(settings.annotation, genes)
    write_table(annotation, {"gene": list(symbols), "symbol": list(symbols.values())})


def load_gene_lists(
    *,
    cohort: str,
    annotation: str | None,
    lists: str,
    settings: PanelSettings,
    planned: PlannedFiles = UNPLANNED,
) -> None:
    """Find the rows that the panel may take, by its lists and by the genes' symbols."""
    named = read_cohort(cohort).with_symbols(read_annotation(annotation))
    with unchanged(planned):
        matched = match_gene_lists(settings, named)
    write_gene_lists(lists, matched)
