"""The genes of an entry of `compare`, as rows of the training matrix."""

from pathlib import Path

from farmpipe.cohorts.gene_identity import match_genes
from farmpipe.config.compare import CompareEntry
from farmpipe.config.files import FileSettings
from farmpipe.core.cohort import Cohort
from farmpipe.core.errors import InputError
from farmpipe.core.gene_lists import ListedGene
from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.genes.gmt import read_gene_sets
from farmpipe.readers.genes.signatures import read_signature


def match_signature(entry: CompareEntry, cohort: Cohort, folder: Path = Path()) -> list[ListedGene]:
    """Return each gene of the entry with its rows. `cohort` has its annotation's symbols."""
    given = entry.genes or []
    if isinstance(given, str | FileSettings):
        given = _read(Source.of(given, folder, "compare"), entry.name)
    names = list(dict.fromkeys(given))
    weights = given if isinstance(given, dict) else {}
    found = match_genes(names, cohort.genes, cohort.symbols)
    listed = [
        ListedGene(name, tuple(rows), weights.get(name))
        for name, rows in zip(names, found, strict=True)
    ]
    if entry.estimator and weights:
        raise InputError(
            f"In compare, {entry.name} has both weights and an estimator, which fits its own. "
            "List the genes alone, or remove the estimator."
        )
    if entry.genes and not any(gene.rows and gene.weight != 0 for gene in listed):
        kind = "gene with a weight other than 0" if any(found) else "gene"
        raise InputError(
            f"In compare, no {kind} of {entry.name} is among the genes analysed. It has "
            f"{listing(names)}; the matrix has {listing(cohort.genes)}. Give one gene on each "
            "line of a file, give probes their symbols with data.annotation, and keep the genes "
            "in any data.genes."
        )
    return listed


def _read(source: Source, name: str) -> list[str] | dict[str, float]:
    """Read a signature's file, or of a GMT file the only set or the one with the entry's name."""
    if ".gmt" not in map(str.lower, source.path.suffixes):
        return read_signature(source)
    sets = read_gene_sets(source)
    for own, genes in sets.items():
        if len(sets) == 1 or own.casefold() == name.casefold():
            return genes
    raise source.fault(
        f"it has no set called {name}. Give the entry of compare the name of one: {listing(sets)}."
    )
