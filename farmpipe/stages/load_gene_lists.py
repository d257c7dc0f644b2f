"""Find the rows that the panel may take, by its lists and by the genes' symbols."""

from pathlib import Path

from farmpipe.cohorts.genes.panel_lists import match_gene_lists
from farmpipe.config.analysis import PanelSettings
from farmpipe.readers.digests import UNPLANNED, PlannedFiles, unchanged
from farmpipe.storage.cohorts import read_annotation, read_cohort
from farmpipe.storage.gene_lists import write_gene_lists


def load_gene_lists(
    *,
    cohort: str | Path,
    annotation: str | Path | None,
    lists: str | Path,
    settings: PanelSettings,
    planned: PlannedFiles = UNPLANNED,
) -> None:
    named = read_cohort(cohort).with_symbols(read_annotation(annotation))
    with unchanged(planned):
        matched = match_gene_lists(settings, named)
    write_gene_lists(lists, matched)
