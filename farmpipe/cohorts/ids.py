"""Matching the sample ids of a matrix to a column of a table."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from farmpipe.core.text import listing
from farmpipe.readers.files.source import COMMAND, Source
from farmpipe.readers.formats.archives import tcga
from farmpipe.readers.tables.cells import folded, is_number, name_key, numbered_repeats, plain_id
from farmpipe.readers.tables.sample_table import Column, SampleTable

_FILE_ENDING = re.compile(
    r"(?:[._](?:cel|gz|bam|sam|cram|sorted|sort|dedup|markdup|txt|counts?|htseq|fastq|idat|gpr)"
    r"|[._]?aligned[._](?:sortedbycoord\.)?out)+$"
)
_RIVAL_SHARE = 0.8
"""A column that matches this share of what the best one does could as well be the right one."""
GOOD_SHARE = 0.5
"""Whole ids that match this share of the samples or rows are no chance, so the search ends."""
_PREFIX_GAIN = 2
"""Prefixes match by chance more easily, so they must find this many times more than whole ids."""
_MOST_ROWS_PER_ID = 4
"""A sheet may repeat an id, as for two channels. Values that repeat more may be categories."""
_MOST_CATEGORIES = 12
"""More different words than this may be ids, however often each is repeated."""
_LONGEST_SMALL_NUMBER = 3
"""A number of so few digits starts many ids by chance."""

PATIENT_COLUMNS = [
    word + ending
    for word in ("patient", "subject", "donor", "participant", "individual")
    for ending in ("id", "")
]
CASE_COLUMN = re.compile(
    r"(cases?0?)?case(submitter|uu)?id|(cases?0?)?submitterid|bcrpatient(barcode|uuid)|subjid"
)
"""GDC's names for the patient in its sheets and its API, and GTEx's."""
MOST_ANSWERS = 3
"""A column called `patient` with no more values than this says yes, no or nothing."""


class Match(NamedTuple):
    column: Column
    keys: dict[str, str]
    """The cell of the column that belongs to each matched id."""
    unclear: list[str]
    """Ids that could belong to several cells, or that compete for one."""
    by_prefix: bool

    @property
    def size(self) -> int:
        return len(set(self.keys.values()))

    def rows(self, ids: Iterable[str]) -> list[list[int]]:
        """Return the table's rows for each id."""
        rows = positions(self.column.cells)
        return [rows[self.keys[name]] if name in self.keys else [] for name in ids]


def positions(names: Iterable[str]) -> dict[str, list[int]]:
    """Return the positions at which each name occurs."""
    found = defaultdict(list)
    for position, name in enumerate(names):
        found[name].append(position)
    return dict(found)


@lru_cache(maxsize=2**17)
def simplified(name: str) -> str:
    """Strip from an id what R, a spreadsheet or a file name may have added or changed."""
    name = folded(plain_id(name))
    stem = _FILE_ENDING.sub("", name)
    if stem != name:
        stem = stem.rpartition("/")[2]
    stem = re.sub(r"^x(?=[\d\W_])", "", re.sub(r"[\W_]+", ".", stem)).strip(".")
    return re.sub(r"^0*(\d+)(?:\.0)?$", r"\1", stem)


def natural_order(name: str) -> list[str | int]:
    """Return a sort key that puts S2 before S10."""
    parts = re.split(r"(\d{1,18})", simplified(name))
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def sorted_labels(labels: Iterable[str]) -> list[str]:
    """Return each label once, with level 2 before level 10."""
    return sorted(set(labels), key=lambda label: (natural_order(label), label))


def distinct_names(names: list[str]) -> list[str]:
    """Number the repeats of an id: S1, S1 (2)."""
    pairs = zip(names, numbered_repeats(names), strict=True)
    return [name if numbered == f"{name} (1)" else numbered for name, numbered in pairs]


def stated_ids(table: SampleTable) -> Column | None:
    """Return the column that the option `id` of the table's file names."""
    name = table.source.id if table.columns else None
    return table.column(name, "its option id") if name else None


def candidates(ids: Sequence[str], table: SampleTable, column: str | None) -> list[Match]:
    """Return the columns that match any ids, best first. Prefixes count only if whole ids fail."""
    named = stated_ids(table) or (table.find(column) if column else None)
    columns = [named] if named else [c for c in table.columns.values() if _could_be_ids(c)]
    whole = _ranked(_match_whole(ids, column) for column in columns)
    found = whole[0].size if whole else 0
    if found >= GOOD_SHARE * min(len(ids), len(table)):
        return whole
    prefixed = _ranked(_match_prefixes(ids, column) for column in columns)
    return prefixed if prefixed and prefixed[0].size > _PREFIX_GAIN * found else whole


def settled(matches: list[Match]) -> Match:
    """Return the best match, unless it leaves doubt about which row is whose."""
    best = matches[0]
    for rival in matches[1:]:
        shared = sorted(best.keys.keys() & rival.keys.keys())
        pairs = zip(best.rows(shared), rival.rows(shared), strict=True)
        if rival.size >= _RIVAL_SHARE * best.size and any(set(a).isdisjoint(b) for a, b in pairs):
            raise best.column.source.fault(
                f"both {best.column.name} and {rival.column.name} match the sample ids, in "
                f"different rows. To name the right column, "
                f"{id_remedy(best.column.source)}."
            )
    if best.unclear:
        raise best.column.source.fault(
            f"the ids {listing(best.unclear)} resemble those in {best.column.name}, but not one "
            "to one. Write them in the table as they are in the matrix, a row a sample."
        )
    return best


def id_remedy(source: Source) -> str:
    """Say how to name a table's column of ids."""
    of_file = source.setting("id", "COLUMN")
    return of_file if source.section == COMMAND else f"set {source.section}.id, or {of_file}"


def _could_be_ids(column: Column) -> bool:
    """Tell ids from categories, ages and dates. A patient may have a row for each visit."""
    distinct = set(column.cells)
    if _MOST_ROWS_PER_ID * len(distinct) >= sum(map(bool, column.cells)):
        return True
    are_words = len(distinct) > _MOST_CATEGORIES and not any(map(is_number, distinct))
    return are_words or names_patients(column.name, column.cells)


def _ranked(matches: Iterable[Match]) -> list[Match]:
    found = (match for match in matches if match.keys or match.unclear)
    return sorted(found, key=lambda match: (-match.size, -len(set(match.column.cells))))


def _grouped(names: Iterable[str], key: Callable[[str], str | None]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in sorted(names):
        if form := key(name):
            groups[form].append(name)
    return groups


def _match_whole(ids: Sequence[str], column: Column) -> Match:
    names, cells = set(ids) - {""}, set(column.cells)
    keys = {name: name for name in names & cells}
    unclear = []
    left = _grouped(names - cells, simplified)
    right = _grouped(cells - names, simplified) if left else {}
    for form in sorted(left.keys() & right.keys()):
        if len(left[form]) == len(right[form]) == 1:
            keys[left[form][0]] = right[form][0]
        else:
            unclear += left[form]
    return Match(column, keys, unclear, by_prefix=False)


def _match_prefixes(ids: Sequence[str], column: Column) -> Match:
    """Match ids that start with a cell, or the reverse. Only TCGA's samples may share a row."""
    forward = _extensions(set(ids), set(column.cells))
    backward = _extensions(set(column.cells), set(ids))
    keys: dict[str, str] = {}
    unclear = []
    for cell, names in forward.items():
        if len(names) == 1 or tcga.BARCODE.match(cell):
            keys |= dict.fromkeys(names, cell)
        else:
            unclear += names
    for name, cells in backward.items():
        if len(cells) == 1:
            keys.setdefault(name, cells[0])
        elif name not in keys:
            unclear.append(name)
    return Match(column, keys, unclear, by_prefix=True)


def _extensions(long: set[str], short: set[str]) -> dict[str, list[str]]:
    """Return, for each short name, the long names of which it is the longest prefix."""
    stems = {
        form: names[0] for form, names in _grouped(short, simplified).items() if len(names) == 1
    }
    return _grouped(long, lambda name: next(filter(None, map(stems.get, _prefixes(name))), None))


@lru_cache(maxsize=2**17)
def _prefixes(name: str) -> list[str]:
    """Return the starts of a name that end at punctuation, longest first."""
    form = simplified(name)
    ends = {len(form), *(dot.start() for dot in re.finditer(r"\.", form))}
    if barcode := tcga.BARCODE.match(form):
        ends.add(barcode.end())
    starts = (form[:end] for end in sorted(ends, reverse=True))
    return [start for start in starts if len(start) > _LONGEST_SMALL_NUMBER or not start.isdigit()]


def names_patients(name: str, cells: list[str]) -> bool:
    key = name_key(name)
    is_named = key in PATIENT_COLUMNS or CASE_COLUMN.fullmatch(key) is not None
    return is_named and (key.endswith(("id", "barcode")) or len(set(cells)) > MOST_ANSWERS)
