"""One table that holds the ids, the outcome and the genes together.

A column is a gene only if its name shows it, since a follow-up or an age among the genes would
predict the outcome. Where the names show too little, the user names the first and the last gene.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from farmpipe.cohorts.gene_identity.human import human_genes
from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.choices import Axis
from farmpipe.core.rows import evenly_spaced
from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source, as_cell
from farmpipe.readers.matrix import WorkingMatrix
from farmpipe.readers.tables.cells import name_key, names_annotation
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.sample_table import SampleTable

_MOST = 0.5
"""Genes are more than this share of the numeric columns."""
_FEWEST_NUMBERED = 5
_BREAK = 10
"""One column that is no gene outweighs this many genes' names, such as TNF and IL6 among labs."""
_MOST_STRAYS = 5
_STRAY_SHARE = 0.1
"""If more genes' names than both of these stand apart from the run, the run is in doubt."""
_EDGE_GENES = 20
_COMPARED_GENES = 200
_ALSO_CLINICAL = frozenset(
    {"AFP", "ALB", "CRP", "GPT", "INS", "PTH", "PRL", "TG", "C3", "HR", "DBP", "CAD", "MET", "SET"}
)
"""Current symbols that a clinical table uses for a lab value, a vital sign or a status."""
_WITH_NUMBER = re.compile(r"[^|]+\|\d+|\S+ \(\d+\)|[A-Z0-9.-]*\d[A-Z0-9.-]*|C\w+orf\d+")
"""A name of this form may be a gene that the table of symbols lacks."""


def side_beside_clinical(grid: Grid, columns: Collection[str]) -> Axis | None:
    """Tell where the genes are from where these clinical columns are. None if it has none.

    Before a config names any, it is enough that the columns are genes and something more.
    """
    named = set(map(name_key, columns))
    labels = [name for name, _ in grid.labels]
    in_header = named.intersection(map(name_key, [*labels, *grid.columns]))
    down_the_side = [*grid.row_ids, *(name for name, _ in grid.headings)]
    in_rows = named.intersection(map(name_key, down_the_side))
    if in_header or in_rows:
        return "rows" if len(in_rows) >= len(in_header) else "columns"
    if not named and (is_gene := _likely_genes(grid.columns, grid.values.T)) is not None:
        others = [*(name for name, _ in grid.other_labels), *compress(grid.columns, ~is_gene)]
        return "columns" if not all(map(names_annotation, others)) else None
    return None


def with_own_ids(grid: Grid, columns: Collection[str]) -> Grid:
    """Number the samples of a table without ids, where a clinical column would pass for them."""
    named = set(map(name_key, columns))
    name, cells = grid.labels[grid.id_column]
    if grid.source.id or name_key(name) not in named or len(set(cells)) == len(cells):
        return grid
    numbers = [f"row {number}" for number in range(1, len(cells) + 1)]
    return replace(grid, labels=[("row", numbers), *grid.labels], fixed_ids=0)


def separate_genes(matrix: WorkingMatrix, columns: Collection[str]) -> None:
    """Move all that is no gene to the samples' table. `columns` are known to be clinical."""
    source, named = matrix.source, set(map(name_key, columns))
    is_gene = np.array([name_key(name) not in named for name in matrix.genes])
    if source.first_gene or source.last_gene:
        set_apart(matrix, ~(is_gene & stated_genes(source, matrix.genes)))
        return
    names = list(compress(matrix.genes, is_gene))
    remedy = source.setting("first_gene", "NAME, last_gene: NAME")
    likely = _likely_genes(names, matrix.values if is_gene.all() else matrix.values[is_gene])
    if likely is None:
        raise source.fault(
            f"it holds the outcome too, and it is unclear which of {listing(names, 8)} are genes "
            f"and which are clinical. To say so, {remedy}."
        )
    is_gene[is_gene] = likely
    set_apart(matrix, ~is_gene, is_assumed=True)


def set_apart(matrix: WorkingMatrix, is_clinical: Mask, is_assumed: bool = False) -> None:
    """Move these rows of the matrix to its table of the samples."""
    names = list(compress(matrix.genes, is_clinical))
    if is_clinical.all():
        raise matrix.source.fault("it has no gene beside its clinical columns.")
    cells = ([as_cell(value) for value in row] for row in matrix.values[is_clinical].tolist())
    table = SampleTable.of(matrix.source._replace(decimal="."), zip(names, cells, strict=True))
    matrix.described = matrix.described.beside(table)
    matrix.keep_rows(~is_clinical)
    matrix.not_genes = sorted({*matrix.described.columns}.difference(matrix.genes))
    note = f"The genes run from {matrix.genes[0]} to {matrix.genes[-1]}."
    if names:
        note += f" Read as clinical, not as genes: {listing(names, 20)}."
    if is_assumed:
        note = matrix.source.assumed("genes", note, "first_gene, last_gene")
    matrix.notes.append(note)


def stated_genes(source: Source, names: list[str]) -> Mask:
    """Mark the names from `first_gene` to `last_gene`."""

    def position(key: str, name: str | None, default: int) -> int:
        if name is not None and name not in names:
            raise source.fault(
                f"{key} is {name}, which is not among its numbers. They are {listing(names, 8)}."
            )
        return default if name is None else names.index(name)

    first = position("first_gene", source.first_gene, 0)
    last = position("last_gene", source.last_gene, len(names) - 1)
    if last < first:
        raise source.fault(f"last_gene, {names[last]}, comes before first_gene, {names[first]}.")
    places = np.arange(len(names))
    return (first <= places) & (places <= last)


def _likely_genes(names: list[str], values: Floats) -> Mask | None:
    """Mark the rows of `values` that are genes, or return None if their names do not tell."""
    rival, is_gene = sorted([_numbered(names), _symbols(names, values)], key=np.sum)
    has_rival = (rival & ~is_gene).sum() >= _FEWEST_NUMBERED and (
        rival.sum() > _STRAY_SHARE * is_gene.sum()
    )
    return is_gene if is_gene.sum() > _MOST * len(names) and not has_rival else None


def _numbered(names: list[str]) -> Mask:
    """Mark the largest family of ids that differ only in their numbers, as probes' do."""
    forms = [re.sub(r"\d+(\.\d+)?(_[a-z](?=_at$))?", "#", name) for name in names]
    families = Counter(form for form in forms if "#" in form)
    form, size = families.most_common(1)[0] if families else ("", 0)
    return np.array([size >= _FEWEST_NUMBERED and each == form for each in forms], dtype=bool)


def _symbols(names: list[str], values: Floats) -> Mask:
    """Mark the best unbroken run of gene symbols, in the case in which most are written."""
    genes = human_genes()
    bare = [re.split(r"\|| \(", name)[0] for name in names]
    found = [genes.current_symbol(name) or genes.current_symbol(name.upper()) for name in bare]
    cases: list[Callable[[str], str]] = [_in_capitals, str.lower, str.capitalize]
    case = max(cases, key=lambda write: sum(write(name) == name for name in compress(bare, found)))
    is_known = np.array([bool(gene) and case(n) == n for n, gene in zip(bare, found, strict=True)])
    # ER, HER2, PSA and AGE are aliases of genes, so an alias neither starts nor ends the run.
    pairs = zip(bare, found, strict=True)
    is_current = is_known & [_letters(name) == _letters(gene or "") for name, gene in pairs]
    is_current &= [name.upper() not in _ALSO_CLINICAL for name in names]
    may_be_gene = is_known | [
        case(symbol) == symbol and _WITH_NUMBER.fullmatch(_in_capitals(name)) is not None
        for name, symbol in zip(names, bare, strict=True)
    ]
    start, stop = _best_run(np.where(is_current, 1, np.where(may_be_gene, 0, -_BREAK)).tolist())
    start, stop = _without_odd_ends(values, start, stop, is_current)
    is_gene = np.zeros(len(names), dtype=bool)
    is_gene[start:stop] = may_be_gene[start:stop]
    strays = (is_current & ~is_gene).sum()
    return is_gene & (strays <= max(_MOST_STRAYS, _STRAY_SHARE * is_gene.sum()))


def _in_capitals(name: str) -> str:
    return re.sub(r"^(C\w+)ORF", r"\1orf", name.upper())


def _letters(name: str) -> str:
    return re.sub(r"\W", "", name.upper())


def _best_run(scores: Sequence[int]) -> tuple[int, int]:
    """Return the bounds of the shortest stretch with the largest sum."""
    best, bounds, total, start = 0, (0, 0), 0, 0
    for position, score in enumerate(scores):
        if total <= 0:
            total, start = 0, position
        total += score
        if total > best:
            best, bounds = total, (start, position + 1)
    return bounds


def _without_odd_ends(values: Floats, start: int, stop: int, is_current: Mask) -> tuple[int, int]:
    """Trim the run of a status, or of whole numbers among fractions, as MYCN or MKI67."""
    if start == stop:
        return start, stop
    usual = values[evenly_spaced(np.arange(start, stop), _COMPARED_GENES)]
    are_fractions = np.mean(np.nansum(usual % 1, axis=1) > 0) > _MOST

    def is_odd(row: int) -> bool:
        known = np.unique(values[row][~np.isnan(values[row])])
        is_whole = len(known) > 1 and not np.any(known % 1)
        return not is_current[row] or (is_whole and (bool(are_fractions) or len(known) == 2))

    for _ in range(_EDGE_GENES):
        if start < stop and is_odd(start):
            start += 1
        if start < stop and is_odd(stop - 1):
            stop -= 1
    return start, stop
