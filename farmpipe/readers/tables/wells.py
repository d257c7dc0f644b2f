"""What qPCR instruments write for a threshold cycle (Ct), and for a well without a signal."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.transforms import LEAST_RAW_CT, UNDETERMINED_CODE
from farmpipe.readers.tables.cells import (
    is_undetermined,
    name_key,
)

CT_NAME = r"(c[tqт]|crt)(value)?"
"""A column of threshold cycles, as `name_key` has it. Older software writes a Cyrillic т."""
NO_CQ = "N/A"
"""Bio-Rad's word for a well without a signal. Except among raw cycles it is a missing value."""

_CYCLES_NAME = re.compile(rf"(mean|delta|d|δ)*({CT_NAME}|cp)(mean)?")
_ONLY_IN_QPCR = re.compile(r"undet(ermined|\.)?|no.?(ct|cq|amp.*)", re.IGNORECASE)
_EARLY_CODES = (0.0, -1.0)
_HIGHEST_DELTA_CT = 20.0
"""ΔCt values against an abundant reference, such as 18S, have a median of up to this."""
Undetermined = dict[str, list[tuple[int, int]]]
"""For each word that stands for a qPCR well without a signal, its rows and columns."""


def no_signal_word(cell: str) -> str:
    """Return the word by which a cell may say that its well gave no signal, or ""."""
    return NO_CQ if cell.upper() == NO_CQ else cell if is_undetermined(cell) else ""


def wells_in_rows(undetermined: Undetermined, is_kept: Sequence[bool] | Mask) -> Undetermined:
    """Return the wells of the marked rows, numbered as those rows are without the others."""
    moved = (np.cumsum(is_kept) - 1).tolist()
    return {
        word: kept
        for word, wells in undetermined.items()
        if (kept := [(moved[row], column) for row, column in wells if is_kept[row]])
    }


def implies_cycles(column: str, words: Iterable[str]) -> bool:
    """Tell cycles by the name of their column, or by a word that only a qPCR instrument writes."""
    is_named = _CYCLES_NAME.fullmatch(name_key(column)) is not None
    return is_named or any(map(_ONLY_IN_QPCR.fullmatch, words))


def are_raw(cycles: Floats, genes: Indices) -> bool:
    """Tell raw cycles from ΔCt values. `genes` numbers the gene of each, and has their shape."""
    return _level(cycles) >= LEAST_RAW_CT and zeroed_gene(cycles, genes) is None


def zeroed_gene(cycles: Floats, genes: Indices) -> int | None:
    """Return the gene whose zeros alone say that these are ΔCt values, if there is one.

    The reference of differences is 0 throughout, and is then the only gene that comes so low. But
    among raw cycles that are as early, so is an assay that gave no signal.
    """
    early = np.unique(genes[np.isin(cycles, _EARLY_CODES)])
    if len(early) != 1 or np.nan_to_num(cycles[genes == early[0]]).any():
        return None
    return int(early[0]) if LEAST_RAW_CT <= _level(cycles) < _HIGHEST_DELTA_CT else None


def _level(cycles: Floats) -> float:
    """Return the median of the values that are no codes, or 0 if one is too low for a raw Ct."""
    measured = cycles[~np.isnan(cycles) & ~coded_wells(cycles, is_raw=True)]
    if not len(measured):
        return np.inf
    return float(np.median(measured)) if measured.min() > 1 else 0.0


def coded_wells(cycles: Floats, is_raw: bool) -> Mask:
    """Mark the numbers that stand for no signal. Among ΔCt values, 0 and −1 are values."""
    return np.isin(cycles, [UNDETERMINED_CODE, *_EARLY_CODES] if is_raw else [UNDETERMINED_CODE])
