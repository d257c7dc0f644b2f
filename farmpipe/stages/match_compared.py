"""Find the genes of an entry of `compare` in the training cohort."""

from farmpipe.cohorts.genes.signatures import match_signature
from farmpipe.config.compare import CompareEntry
from farmpipe.core.gene_lists import GeneLists
from farmpipe.readers.digests import UNPLANNED, PlannedFiles, unchanged
from farmpipe.storage.cohorts import read_annotation, read_cohort
from farmpipe.storage.gene_lists import write_gene_lists


def match_compared(
    *,
    cohort: str,
    annotation: str | None,
    lists: str,
    entry: CompareEntry,
    planned: PlannedFiles = UNPLANNED,
) -> None:
    named = read_cohort(cohort).with_symbols(read_annotation(annotation))
    with unchanged(planned):
        genes = match_signature(entry, named)
    write_gene_lists(lists, GeneLists(signature=tuple(genes)))
