"""The signatures of an entry of `compare`, as rows of the training matrix."""

import re
from collections.abc import Mapping
from pathlib import Path

from farmpipe.cohorts.gene_identity import match_genes, match_trained_genes
from farmpipe.config.compare import CompareEntry
from farmpipe.config.files import FileSettings
from farmpipe.core.cohort import Cohort
from farmpipe.core.errors import InputError
from farmpipe.core.gene_lists import GeneLists, ListedGene
from farmpipe.core.text import counted, listing
from farmpipe.deploy.model_file import is_model_file, read_model
from farmpipe.readers.files.source import Source
from farmpipe.readers.genes.gmt import read_gene_sets
from farmpipe.readers.genes.signatures import read_signature

MOST_SETS = 10_000
"""Each is a row of several tables, and has a score for every sample."""

_HALF = re.compile(r"(.+)_(up|dn|down)", re.IGNORECASE)
"""The name of a set that may be one half of a signature."""

Genes = Mapping[str, float | None]
"""Each gene's weight, or None where it has none."""


def match_signatures(entry: CompareEntry, cohort: Cohort, folder: Path = Path()) -> GeneLists:
    """Return the entry's signature, or each of its sets. `cohort` has its annotation's symbols."""
    if entry.sets:
        return _match_sets(entry, cohort, Source.of(entry.sets, folder, "compare"))
    genes, found = _given_genes(entry, cohort, folder)
    if entry.estimator and any(weight is not None for weight in genes.values()):
        raise InputError(
            f"In compare, {entry.name} has both weights and an estimator, which fits its own. "
            "List the genes alone, or remove the estimator."
        )
    listed = _listed(entry, genes, found)
    if entry.genes and not _can_score(listed):
        kind = "gene with a weight other than 0" if any(found.values()) else "gene"
        raise InputError(
            f"In compare, no {kind} of {entry.name} is among the genes analysed. It has "
            f"{listing(genes)}; the matrix has {listing(cohort.genes)}. Give one gene on each "
            "line of a file, give probes their symbols with data.annotation, and keep the genes "
            "in any data.genes."
        )
    return GeneLists(signatures={entry.name: listed})


def _given_genes(
    entry: CompareEntry, cohort: Cohort, folder: Path
) -> tuple[Genes, dict[str, list[int]]]:
    """Return the genes of an entry that is one signature, and the rows of each."""
    given = entry.genes or []
    if isinstance(given, str | FileSettings):
        source = Source.of(given, folder, "compare")
        if is_model_file(source.path):
            return _of_model(source, cohort)
        genes = _of_file(source, entry)
    else:
        genes = given if isinstance(given, dict) else dict.fromkeys(given)
    return genes, _rows_of(list(genes), cohort)


def _of_model(source: Source, cohort: Cohort) -> tuple[Genes, dict[str, list[int]]]:
    """Take the weights of another study's genes, without its intercept and its covariates."""
    frozen = read_model(source.path)
    if frozen.model.link.scored_classes or not frozen.genes:
        raise source.fault("a signature is one score of genes, which this model does not have.")
    found = match_trained_genes(frozen.genes, frozen.symbols, cohort.genes, cohort.symbols)
    weights = dict(zip(frozen.genes, frozen.model.weights.tolist(), strict=True))
    return weights, dict(zip(frozen.genes, found, strict=True))


def _of_file(source: Source, entry: CompareEntry) -> Genes:
    """Read a signature's file, or of a GMT file the only one or the one with the entry's name."""
    is_signed = entry.score == "mean"
    if ".gmt" not in map(str.lower, source.path.suffixes):
        genes = read_signature(source, is_signed)
        return genes if isinstance(genes, dict) else dict.fromkeys(genes)
    sets = read_gene_sets(source)
    signatures = _paired(sets, is_signed)
    if len(signatures) == 1:
        return signatures.popitem()[1]
    for name, listed in (signatures | {name: dict.fromkeys(sets[name]) for name in sets}).items():
        if name.casefold() == entry.name.casefold():
            return listed
    raise source.fault(
        f"it has no set called {entry.name}. Give the entry of compare the name of one "
        f"({listing(signatures)}), or write sets in place of genes to test them all."
    )


def _match_sets(entry: CompareEntry, cohort: Cohort, source: Source) -> GeneLists:
    sets = _paired(read_gene_sets(source), entry.score == "mean")
    source.check_limit(len(sets), MOST_SETS, "sets", "Keep only those that you mean to test.")
    found = _rows_of(list({gene: None for genes in sets.values() for gene in genes}), cohort)
    listed = {name: _listed(entry, genes, found) for name, genes in sets.items()}
    signatures = {name: genes for name, genes in listed.items() if _can_score(genes)}
    if not signatures:
        raise source.fault(
            f"none of its genes is among those analysed. It has {listing(found)}; the matrix has "
            f"{listing(cohort.genes)}. Give probes their symbols with data.annotation."
        )
    notes = []
    if empty := [name for name in listed if name not in signatures]:
        notes.append(
            f"Left out of {source.path.name}, since the matrix has none of their genes: "
            f"{counted(len(empty), 'set')} ({listing(empty)})."
        )
    return GeneLists(notes=tuple(notes), signatures=signatures)


def _paired(sets: Mapping[str, list[str]], is_signed: bool) -> dict[str, Genes]:
    """Join NAME_UP and NAME_DN as NAME. If `is_signed`, the genes of the second count against it.

    A half without the other stays a set of its own, as do both if a set is called NAME already.
    """
    halves = {name: match for name in sets if (match := _HALF.fullmatch(name))}
    ups = {match[1] for match in halves.values() if match[2].lower() == "up"}
    downs = {match[1] for match in halves.values() if match[2].lower() != "up"}
    pairs = (ups & downs).difference(sets)
    signatures: dict[str, dict[str, float | None]] = {}
    for name, genes in sets.items():
        sign = 1.0
        if (half := halves.get(name)) and half[1] in pairs:
            name, sign = half[1], 1.0 if half[2].lower() == "up" else -1.0
        joined = signatures.setdefault(name, {})
        for gene in dict.fromkeys(genes):
            joined[gene] = (joined.get(gene) or 0.0) + sign if is_signed else None
    return dict(signatures)


def _rows_of(genes: list[str], cohort: Cohort) -> dict[str, list[int]]:
    return dict(zip(genes, match_genes(genes, cohort.genes, cohort.symbols), strict=True))


def _listed(
    entry: CompareEntry, genes: Genes, found: Mapping[str, list[int]]
) -> tuple[ListedGene, ...]:
    """Give each gene its rows, and the weight that the entry's `score` and `direction` mean."""
    sign, listed = 1.0 if entry.direction == "up" else -1.0, []
    for name, weight in genes.items():
        if entry.score == "mean" and weight is None:
            weight = 1.0
        is_fitted = weight is None or entry.score == "fitted"
        if is_fitted and entry.direction == "down":
            raise InputError(
                f"In compare, {entry.name} has direction: down, but its weights are fitted and "
                "find their own signs. Add score: mean, or remove direction."
            )
        weight = None if weight is None or is_fitted else sign * weight
        listed.append(ListedGene(name, tuple(found[name]), weight))
    return tuple(listed)


def _can_score(listed: tuple[ListedGene, ...]) -> bool:
    return any(gene.rows and gene.weight != 0 for gene in listed)
