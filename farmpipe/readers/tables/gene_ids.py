"""Gene ids that files write in several forms.

An Ensembl id may have a version, and a spreadsheet turns a name such as MARCH1 into the date 1-Mar.
"""

import re
from collections.abc import Iterable, Sequence

from farmpipe.readers.tables.cells import is_number, numbered_repeats

_MONTH = r"(?:feb|fév|m[aä]r|mrz|apr|avr|abr|se[pt]|o[ck]t|ott|out|nov|d[eéi][cz])[a-zé]{0,7}\.?"
_GAP = r"[-./ ]+"
_DATE = re.compile(
    rf"X?\d\d?{_GAP}{_MONTH}(?:{_GAP}\d{{2,4}})?"
    rf"|{_MONTH}{_GAP}\d{{1,4}}(?:[-,/ ]+\d{{2,4}})?"
    r"|X?(?:\d{4}([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2(?:\d\d){1,2})(?:[T ][\d:.]+Z?)?"
    r"|\d\d?月\d\d?日",
    re.IGNORECASE,
)
_DAY_NUMBER = re.compile(r"(3[6-9]|4\d)\d{3}")
"""A date of this century shows as such a number in a cell that lost its format."""
_MOST_DAY_NUMBERS = 0.5
"""If a larger share of the ids are numbers, they are ids such as Entrez's."""
_AT_RISK = re.compile(
    r"(?:FEB|MARCH?|APR|SEPT?|OCT|NOV|DEC|MARCHF|MTARC|SEPTIN|DELEC)\d\d?", re.IGNORECASE
)
"""Spreadsheets take these symbols for dates. The last four families replaced such symbols."""

_ENSEMBL = re.compile(r"(ENS[A-Z]*[GT]R?\d+)(?:\.\d+(?:_\d+)?)?(_PAR_Y)?")


def date_genes(genes: Sequence[str]) -> list[str]:
    """Return the ids that are dates, in any spelling."""
    dates, days = (set(filter(form.fullmatch, genes)) for form in (_DATE, _DAY_NUMBER))
    if days and sum(map(is_number, genes)) <= _MOST_DAY_NUMBERS * len(genes):
        dates |= days
    return [gene for gene in genes if gene in dates]


def dates_numbered(genes: Sequence[str]) -> list[str]:
    """Number the dates that repeat, since MARC1 and MARCH1 both become 1-Mar.

    The first is numbered too, so that it never passes for the only 1-Mar of another file.
    """
    dates = date_genes(genes)
    numbered, is_date = iter(numbered_repeats(dates)), set(dates).__contains__
    return [next(numbered) if is_date(gene) else gene for gene in genes]


def names_at_risk(genes: Iterable[str]) -> list[str]:
    """Return the symbols that a spreadsheet takes for dates, or took under their old names."""
    return list(filter(_AT_RISK.fullmatch, genes))


def is_ensembl(gene: str) -> bool:
    return _ENSEMBL.fullmatch(gene) is not None


def unversioned(gene: str) -> str:
    """Return an Ensembl id without its version, and any other id as it is."""
    ensembl = gene.startswith("ENS") and _ENSEMBL.fullmatch(gene)
    return ensembl[1] + (ensembl[2] or "") if ensembl else gene
