"""The one rule by which a matrix's column of ids is found.

It is the column that the file's `id` names. Otherwise it is the first that tells the rows apart and
is neither row numbers nor a description. Where the ids are to match others and that column
matches none, it is the one that matches best.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.tables.cells import is_missing, name_key, names_ids

Label = tuple[str, list[str]]
"""A column or a row of text, with its name."""
Likeness = Callable[[Sequence[str]], float]
"""A function that scores how well ids match those that are sought, from 0 for not at all."""

_NO_IDS = {"-", "#NV", "#NAME?", "#REF!", "#VALUE!"}
_DESCRIPTIONS = re.compile(
    r"(gene)?description|genetitle|definition|chr(om(osome)?)?|start|end|stop|width|\w*length"
)
"""These columns may tell the rows apart, but never name them."""
_GLANCE_ROWS = 100
_ROWS_PER_ID = 3
"""Ids may repeat, as symbols do for probes, but on average less often than this."""
_MOST_CATEGORIES = 100
"""A column with more values than this is no chromosome or biotype, however often they repeat."""
_ROW_NUMBER_GAPS = 20
"""Row numbers of a filtered table run up to this many times its length. Entrez ids run further."""


def id_column(source: Source, labels: Sequence[Label], likeness: Likeness | None = None) -> int:
    """Return the position of the ids among the labels, of which one at least is filled."""
    if source.id:
        return _named_column(source, [name for name, _ in labels])
    filled = [i for i, (_, cells) in enumerate(labels) if any(cells)]
    filled = [i for i in filled if _is_varied(labels[i][1])] or filled
    if len(filled) > 1 and _is_row_numbers(*labels[filled[0]]):
        filled = filled[1:]
    filled.sort(key=lambda i: _is_description(*labels[i]))
    if likeness is None or likeness(labels[filled[0]][1]):
        return filled[0]
    return max(filled, key=lambda i: likeness(labels[i][1]))


def _named_column(source: Source, names: Sequence[str]) -> int:
    """Return the position of the name that the file's `id` gives."""
    for key in str, name_key:
        if key(source.id or "") in (keys := list(map(key, names))):
            return keys.index(key(source.id or ""))
    raise source.fault(
        f"there is no column {source.id!r}, which its setting id names. "
        f"There are {listing(filter(None, names), 10) or 'no names to choose from'}."
    )


def completed_ids(labels: Sequence[Label], position: int) -> list[str]:
    """Return a column's ids. A row without one has its Entrez id, as in cBioPortal, or "".

    A lone `NA` with nothing to stand in for it may be a gene's name, and stays.
    """
    ids = labels[position][1]
    blank = Counter(name for name in ids if is_missing(name) or name in _NO_IDS)
    if not blank:
        return ids
    others = (label for i, label in enumerate(labels) if i != position)
    entrez = next((cells for name, cells in others if "entrez" in name.lower()), [""] * len(ids))

    def completed(name: str, number: str) -> str:
        if number.isdigit() and number.strip("0"):
            return number
        return name if blank[name] == 1 else ""

    pairs = zip(ids, entrez, strict=True)
    return [completed(name, number) if name in blank else name for name, number in pairs]


def _is_varied(cells: list[str]) -> bool:
    return len(set(cells)) > min(len(cells) // _ROWS_PER_ID, _MOST_CATEGORIES)


def _is_description(name: str, cells: list[str]) -> bool:
    """Recognise a position or a title, such as `tumor protein p53`. An id has a space at most."""
    first = cells[:_GLANCE_ROWS]
    is_wordy = 2 * sum(len(cell.split()) > 2 for cell in first) > len(first)
    return bool(_DESCRIPTIONS.fullmatch(name_key(name))) or (is_wordy and not names_ids(name))


def _is_row_numbers(name: str, cells: list[str]) -> bool:
    """Recognise the unnamed column in which R and pandas number the rows."""
    if name.lower() not in ("", "#", "x", "no", "no.", "row", "index", "unnamed: 0"):
        return False
    are_numbers = all(re.fullmatch(r"0|[1-9]\d{0,8}", cell) for cell in cells)
    return are_numbers and max(map(int, cells)) <= _ROW_NUMBER_GAPS * len(cells)
