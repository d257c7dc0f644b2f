"""From the names in `panel.include`, `exclude` and `candidates`, and the symbols, to rows."""

from collections.abc import Mapping
from pathlib import Path

from farmpipe.cohorts.gene_identity import identities, match_genes
from farmpipe.cohorts.gene_identity.names import given_symbols
from farmpipe.cohorts.genes.gene_lists import listed_names
from farmpipe.cohorts.ids import positions
from farmpipe.config.analysis import PanelSettings
from farmpipe.config.files import GeneList
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError
from farmpipe.core.gene_lists import GeneLists
from farmpipe.core.text import counted, listing
from farmpipe.preprocess.screening import screen_cohorts
from farmpipe.readers.files.source import Source
from farmpipe.readers.tables.gene_ids import is_ensembl

_UNUSABLE = "constant, mostly missing or hardly expressed"

NamedRows = dict[str, list[int]]
"""The rows of each name of a list."""


def match_gene_lists(settings: PanelSettings, cohort: Cohort, folder: Path = Path()) -> GeneLists:
    """Find the listed genes among the cohort's, and refuse lists that no panel could obey."""
    given = {key: listed for key, listed in settings.lists.items() if listed is not None}
    rows = {key: _rows(key, listed, cohort, folder) for key, listed in given.items()}
    lists = checked_lists(rows, settings.size, cohort.data, _advice(cohort))
    return _with_named_genes(lists, cohort) if cohort.symbols else lists


def checked_lists(
    rows: Mapping[str, NamedRows], size: int, data: Dataset, advice: str
) -> GeneLists:
    """Return the lists that `rows` has by their keys. `advice` is for a gene that is not found."""
    include, exclude, candidates = (rows.get(key, {}) for key in PanelSettings().lists)
    usable = set(screen_cohorts(data)[0].kept.tolist())
    excluded = set().union(*exclude.values())
    required = _required(include, usable, excluded, advice)
    if len(required) > size:
        raise InputError(
            f"panel.include has {len(required)} genes, but panel.size, which counts them, is "
            f"{size}. Raise panel.size."
        )
    allowed = None
    if "candidates" in rows:
        allowed = tuple(sorted(set().union(*candidates.values())))
        if not allowed:
            raise InputError(
                f"No gene of panel.candidates is in the matrix. The list has "
                f"{listing(candidates) or 'none'}. {advice}"
            )
    if not required and not usable.intersection(allowed or usable) - excluded:
        raise InputError(
            f"The panel has no gene to choose from: each candidate is in panel.exclude, or is "
            f"{_UNUSABLE}. Add to panel.candidates, or take from panel.exclude."
        )
    notes = [*_absent("exclude", exclude), *_absent("candidates", candidates)]
    return GeneLists(required, tuple(sorted(excluded)), allowed, tuple(notes))


def _with_named_genes(lists: GeneLists, cohort: Cohort) -> GeneLists:
    """Keep the panel to distinct, named genes, if most of its candidates have a symbol."""
    symbols = given_symbols(cohort.genes, cohort.symbols)
    names = []
    for gene, identity in zip(cohort.genes, identities(cohort.genes, cohort.symbols), strict=True):
        is_named = symbols.get(gene) and not is_ensembl(identity)
        # A probe of several genes has no identity, and counts as the first of them.
        names.append((identity or symbols[gene][0]) if is_named else "")
    rows = positions(names)
    unnamed = rows.pop("", [])
    candidates = set(lists.candidates or range(len(cohort.genes))).difference(lists.exclude)
    if 2 * len(candidates.intersection(unnamed)) >= len(candidates):
        return lists
    same_gene = tuple(tuple(probes) for probes in rows.values() if len(probes) > 1)
    return lists._replace(unnamed=tuple(unnamed), same_gene=same_gene)


def _rows(key: str, listed: GeneList, cohort: Cohort, folder: Path) -> NamedRows:
    """Return the rows of each name, which are none for a gene that the matrix lacks."""
    if isinstance(listed, str) and not Source.of(listed, folder).path.exists():
        raise InputError(
            f"panel.{key} names the file {listed}, which does not exist. Correct the path, or "
            f"write genes in brackets, as in {key}: [ESR1]."
        )
    names = listed_names(listed, folder)
    return dict(zip(names, match_genes(names, cohort.genes, cohort.symbols), strict=True))


def _required(
    include: NamedRows, usable: set[int], excluded: set[int], advice: str
) -> tuple[tuple[int, ...], ...]:
    """Return the rows that may stand for each included gene. Two names of one gene count once."""
    if absent := [name for name, rows in include.items() if not rows]:
        raise InputError(f"The matrix lacks {listing(absent)} of panel.include. {advice}")
    if both := [name for name, rows in include.items() if excluded.issuperset(rows)]:
        raise InputError(
            f"panel.include and panel.exclude both have {listing(both)}. Keep each gene in one."
        )
    groups = {name: tuple(sorted(usable & set(rows) - excluded)) for name, rows in include.items()}
    if unfit := [name for name, rows in groups.items() if not rows]:
        raise InputError(
            f"No weight can be fitted to {listing(unfit)} of panel.include: in these samples each "
            f"is {_UNUSABLE}. Take such genes off the list."
        )
    return tuple(dict.fromkeys(groups.values()))


def _absent(key: str, rows: NamedRows) -> list[str]:
    if not (absent := [name for name, found in rows.items() if not found]):
        return []
    return [
        f"The matrix lacks {counted(len(absent), 'name')} of panel.{key}: {listing(absent)}. "
        "If it should have them, check their spelling."
    ]


def _advice(cohort: Cohort) -> str:
    return (
        f"The matrix has {listing(cohort.genes)}. Check the spelling and data.genes, or, for "
        "probes, give their symbols in data.annotation."
    )
