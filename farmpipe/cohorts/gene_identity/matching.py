"""Finding genes among the rows of a file. Ids that match as written always win."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress

from farmpipe.cohorts.gene_identity.names import (
    current_names,
    given_symbols,
    identities,
    settled_symbols,
)
from farmpipe.cohorts.ids import positions
from farmpipe.cohorts.values.detection import Detection
from farmpipe.core.cohort import Cohort
from farmpipe.readers.tables.gene_ids import date_genes, is_ensembl, unversioned

Matches = list[list[int]]
"""For each gene that is sought, its positions among a file's ids: none, one or several."""

_SAME_ARRAY_SHARE = 0.1
"""A file with this share of the training probes is of their array. Others share only controls."""


def match_genes(
    wanted: Sequence[str], ids: Sequence[str], symbols: Mapping[str, str] | None = None
) -> Matches:
    """Return, for each name of a list, the rows that are that gene.

    `symbols` are those of `ids`, from an annotation or from the matrix itself.
    """
    return _by_identity(_by_id(wanted, ids), wanted, {}, ids, symbols or {}, current_names)


def match_trained_genes(
    trained: Sequence[str],
    trained_symbols: Mapping[str, str],
    ids: Sequence[str],
    symbols: Mapping[str, str],
) -> Matches:
    """Return, for each row of a training file, the rows of a new file that measure its gene.

    On the same array, a probe that is absent stays so: another probe of its gene has another level.
    Nor does a row that matches by its id stand in for a second gene.
    """
    found = _by_id(trained, ids)
    probes = [gene for gene in compress(trained, found) if gene in trained_symbols]
    if sum(not is_ensembl(gene) for gene in probes) > _SAME_ARRAY_SHARE * len(trained):
        return found
    taken = {row for rows in found for row in rows}
    by_gene = _by_identity(found, trained, trained_symbols, ids, symbols, identities)
    pairs = zip(found, by_gene, strict=True)
    return [by_id or [row for row in rows if row not in taken] for by_id, rows in pairs]


def with_settled_symbols(training: Cohort) -> Cohort:
    """Return the cohort with the symbols and the probe offsets by which new files are matched."""
    symbols = settled_symbols(training.genes, telling_symbols(training))
    return replace(training, symbols={}).with_symbols(symbols)


def telling_symbols(training: Cohort) -> dict[str, str]:
    """Return the cohort's symbols, without those that would join an empty copy to its gene."""
    detection = Detection(training.data.expression, training.coding.scale)
    return detection.without_empty_copies(training.genes, training.symbols)


def _by_id(wanted: Sequence[str], ids: Sequence[str]) -> Matches:
    """Match ids as written, and then Ensembl ids of any version."""
    found = _filled([[] for _ in wanted], wanted, ids)
    if all(found):
        return found
    return _filled(found, list(map(unversioned, wanted)), list(map(unversioned, ids)))


def _by_identity(
    found: Matches,
    wanted: Sequence[str],
    wanted_symbols: Mapping[str, str],
    ids: Sequence[str],
    symbols: Mapping[str, str],
    name_wanted: Callable[[Sequence[str], Mapping[str, str]], list[str]],
) -> Matches:
    """Match what is left by its gene, and then by a symbol that both sides write alike."""
    if all(found):
        return found
    found = _filled(found, name_wanted(wanted, wanted_symbols), identities(ids, symbols))
    return _filled(found, _as_written(wanted, wanted_symbols), _as_written(ids, symbols))


def _as_written(ids: Sequence[str], symbols: Mapping[str, str]) -> list[str]:
    """Return each row's own symbol or else its id, and "" for several symbols or a date."""
    given = given_symbols(ids, symbols)
    listed = (given.get(gene, [gene]) for gene in ids)
    names = [several[0] if len(several) == 1 else "" for several in listed]
    dates = set(date_genes(names))
    return ["" if name in dates else name for name in names]


def _filled(found: Matches, wanted: Sequence[str], names: Sequence[str]) -> Matches:
    """Give each gene that has no rows yet those of its name."""
    rows = positions(names)
    rows.pop("", None)
    return [earlier or rows.get(name, []) for earlier, name in zip(found, wanted, strict=True)]
