"""The genes that all training cohorts have. Only their ids decide, and never their values."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from farmpipe.cohorts.gene_identity import identities, telling_symbols
from farmpipe.cohorts.ids import positions
from farmpipe.core.cohort import Member
from farmpipe.core.errors import InputError
from farmpipe.core.text import counted, listing
from farmpipe.readers.tables.gene_ids import date_genes, unversioned

_MOST = 0.5
_MOST_LOST_SHARE = 0.1
"""Two annotations of one array differ in a few probes, which is no reason to collapse them all."""
_PLENTY = 5000
"""With so many shared genes, those that one cohort lacks are no reason for a warning."""


class RowNames(NamedTuple):
    """Two names for each row of one cohort. An empty one matches nothing."""

    ids: list[str]
    """Each row's id as it is written, but without the version of an Ensembl id."""
    genes: list[str]


class SharedGenes(NamedTuple):
    names: list[str]
    rows: list[list[list[int]]]
    """`rows[cohort][gene]` lists the gene's rows, of which there are several where probes
    collapse."""
    named: list[RowNames]
    """The names of each cohort's rows, for matching it with any one other cohort."""
    row_names: list[list[str]]
    """The name under which each row of each cohort is matched, with the spare rows of counts."""
    symbols: dict[str, str]
    """The genes' symbols, where the cohorts were matched by id and so keep their probes."""
    costs: list[int]
    """How many more genes would be shared without each cohort."""
    warnings: list[str]


def shared_genes(members: Sequence[Member]) -> SharedGenes:
    """Match the cohorts' rows: by id where they have the same ids, and otherwise by gene."""
    with_spares = _names(members)
    named = [
        RowNames(names.ids[: len(member.cohort.genes)], names.genes[: len(member.cohort.genes)])
        for names, member in zip(with_spares, members, strict=True)
    ]
    shared, by_id = _shared(named)
    without = [len(_shared(named[:i] + named[i + 1 :])[0]) for i in range(len(named))]
    if not shared:
        raise InputError(_none_shared(members, without))
    rows = _rows(named, shared, by_id)
    row_names = [names.genes for names in with_spares]
    symbols: dict[str, str] = {}
    if by_id:
        row_names = [[*member.cohort.genes, *member.spare_genes] for member in members]
        shared = [row_names[0][of_gene[0]] for of_gene in rows[0]]
        for member, member_rows in zip(members, rows, strict=True):
            symbols = _symbols(member, shared, member_rows) | symbols
    costs = [max(count - len(shared), 0) for count in without]
    warnings = _cost_warnings(members, len(shared), costs)
    return SharedGenes(shared, rows, named, row_names, symbols, costs, warnings)


def rows_in_both(first: RowNames, second: RowNames) -> list[list[list[int]]]:
    """Return, for each of two cohorts, the rows of every gene that both have."""
    return _rows([first, second], *_shared([first, second]))


def _rows(named: list[RowNames], shared: list[str], by_id: bool) -> list[list[list[int]]]:
    found = [positions(names.ids if by_id else names.genes) for names in named]
    return [[rows_of[name] for name in shared] for rows_of in found]


def _names(members: Sequence[Member]) -> list[RowNames]:
    """Name each cohort's rows.

    An id that stands for no one gene still matches itself, unless it is a spreadsheet's date. So
    it takes the name that another cohort's rows have settled for it.
    """
    ids = [[*member.cohort.genes, *member.spare_genes] for member in members]
    genes = [
        identities(rows, telling_symbols(m.cohort)) for rows, m in zip(ids, members, strict=True)
    ]
    settled = {row: gene for row, gene in zip(chain(*ids), chain(*genes), strict=True) if gene}
    named = []
    for rows, names, member in zip(ids, genes, members, strict=True):
        unclear = {
            row: row if row in member.cohort.symbols else settled.get(row, row) for row in rows
        }
        unclear |= dict.fromkeys(date_genes(rows), "")
        names = [name or unclear[row] for row, name in zip(rows, names, strict=True)]
        named.append(RowNames(_without_versions(rows), names))
    return named


def _without_versions(ids: list[str]) -> list[str]:
    """Strip the version of each Ensembl id that the file has in one version only."""
    bare = list(map(unversioned, ids))
    uses = Counter(bare)
    return [short if uses[short] == 1 else full for short, full in zip(bare, ids, strict=True)]


def _shared(named: list[RowNames]) -> tuple[list[str], bool]:
    """Return the names that all cohorts have, and whether those are their ids.

    Ids serve if they miss no gene. Probes may miss a few, as matching by gene would collapse them.
    """
    ids, genes = _in_all([names.ids for names in named]), _in_all([names.genes for names in named])
    gene_of = [dict(zip(*names, strict=True)) for names in named]
    meanings = [{lookup[name] for lookup in gene_of} for name in ids]
    missed = set(genes).difference(*(meaning for meaning in meanings if len(meaning) == 1))
    not_symbols = sum(name not in meaning for name, meaning in zip(ids, meanings, strict=True))
    allowed = _MOST_LOST_SHARE * len(genes) if not_symbols > _MOST * len(ids) else 0
    return (ids, True) if len(missed) <= allowed else (genes, False)


def _in_all(lists: list[list[str]]) -> list[str]:
    """Return the names that every list has, in the order of the first."""
    common = set(lists[0]).intersection(*lists[1:]) - {""}
    return [name for name in dict.fromkeys(lists[0]) if name in common]


def _symbols(member: Member, names: list[str], rows: list[list[int]]) -> dict[str, str]:
    ids, symbols = member.cohort.genes, member.cohort.symbols
    spare = {gene: symbols[gene] for gene in member.spare_genes if gene in symbols}
    pairs = zip(names, rows, strict=True)
    return spare | {
        name: symbols[ids[found[0]]] for name, found in pairs if ids[found[0]] in symbols
    }


def _none_shared(members: Sequence[Member], without: list[int]) -> str:
    ids = "; ".join(f"{member.name} has {listing(member.cohort.genes)}" for member in members)
    message = f"No gene is in every cohort: {ids}. "
    if len(members) > 2 and max(without):
        odd = members[without.index(max(without))].name
        message += f"Without {odd}, the others share {counted(max(without), 'gene')}. "
    return message + (
        "Give each cohort of probes, or of ids of another species, a table of their gene symbols "
        "as its annotation."
    )


def _cost_warnings(members: Sequence[Member], shared: int, costs: list[int]) -> list[str]:
    cost = max(costs)
    if shared >= _PLENTY or cost <= shared:
        return []
    costliest = members[costs.index(cost)]
    if costliest.has_gene_list:
        return []
    return [
        f"{costliest.name} costs most genes: the cohorts share {shared:,}, and would share "
        f"{shared + cost:,} without it. If its ids ({listing(costliest.cohort.genes)}) are probes, "
        "give it an annotation. If it measured few genes, consider it for validation instead."
    ]
