"""Read each probe's gene symbol."""

from pathlib import Path

from farmpipe.config.inputs import SymbolSettings
from farmpipe.readers.digests import UNPLANNED, PlannedFiles, unchanged
from farmpipe.readers.genes.annotation import read_symbols
from farmpipe.storage.parquet import read_facts, write_table


def load_annotation(
    *,
    cohort: str | Path,
    annotation: str | Path,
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
