"""What the text in a cell means: nothing, a number or a label."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from farmpipe.readers.files.source import Source

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "#n/a", "nan", "null", "--", "'--", "---", ".", "?"}
    | {"unknown", "missing", "not available", "not reported", "not applicable"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[discrepancy]"}
    | {"[pending]", "[completed]", "[null]", "[na]"}
    | {"not allowed to collect", "not collected", "not provided", "restricted access", "#null!"}
)
"""The words for a missing value that people, R, SPSS, spreadsheets and the archives write."""
NOT_DETERMINED = "nd"
"""This is a missing number, except among qPCR cycles, where it means no signal."""
_NO_NUMBER = MISSING | {"-", "–", "—", "none", NOT_DETERMINED}
"""These can be labels, but among numbers they stand for a missing one."""
_UNDETERMINED = re.compile(
    r"undet(ermined|ected|ectable|\.)?|not?[ _]?(ct|cq|amp|amplification|detected|determined)"
    r"|n[./]?d\.?|[>≥] ?[345]\d([.,]0+)?",
    re.IGNORECASE,
)

_NUMBER = re.compile(r"[-+−]?(?:[.,]?\d[\d.,\s'’]*(?:e[-+]?\d+)?|inf(?:inity)?)", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,\s'’])\d{3}(?:\1\d{3})*")
_WHOLE_NUMBER = re.compile(r"([-+]?\d+)(?:\.0+|,00?)")
_SCIENTIFIC = re.compile(r"-?\d(\.\d+)?e[-+]\d\d")
"""NumPy and spreadsheets write numbers so. An id such as 1e5 has no sign before its exponent."""
_HUNDREDS = re.compile(r"[-+]?\d{3}")
_ID_NAME = re.compile(
    r"gene|probe|entrez|sample|patient|subject|individual|donor|case|barcode|accession|title"
    r"|(\b|_)(id|run)(\b|_)|(?-i:I[Dd]\b)",
    re.IGNORECASE,
)
_ANNOTATIONS = frozenset(
    {"", "chr", "chrom", "chromosome", "start", "end", "stop", "strand", "length", "width"}
    | {"genelength", "effectivelength", "description", "name", "genename", "genetitle"}
    | {"symbol", "genesymbol", "hugosymbol", "entrez", "entrezid", "entrezgene", "entrezgeneid"}
    | {"gene", "probe", "sample"}
    | {"id", "geneid", "probeid", "locusid", "sampleid", "genetype", "biotype", "genebiotype"}
)
_DIRECTION = re.compile(r"(genes?)?(up|down|dn)(regulated)?(genes?)?")
_OTHER_MARK = {".": ",", ",": "."}
_LOOKALIKES = str.maketrans("‐‑‒–—−‘’", "------''", "\u00ad\u200b\u200e\u200f\u2060\ufeff")
"""Word processors put in other dashes and apostrophes, and web pages add marks of no width."""


def is_missing(cell: str) -> bool:
    key = cell.casefold()
    if key.startswith("["):  # TCGA has further ones, and joins those of several records.
        return all(part in MISSING or part.startswith("[not ") for part in key.split("|"))
    return key in MISSING


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_undetermined(cell: str) -> bool:
    """Tell whether the cell says, as qPCR instruments do, that a well gave no signal."""
    return _UNDETERMINED.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    """Tell whether the cell can be neither a number nor a missing one."""
    return not is_number(cell) and cell.casefold() not in _NO_NUMBER


def folded(text: str) -> str:
    """Return what texts share when they differ only in case or in Unicode form.

    An accent may be stored with its letter or after it, and II may be one character.
    """
    if text.isascii():
        return text.lower()
    plain = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    return unicodedata.normalize("NFKC", plain.casefold())


def label_key(cell: str) -> str:
    """Return what labels share when they differ only in form, spacing or a number's notation."""
    key = " ".join(folded(cell).split())
    if _SCIENTIFIC.fullmatch(key):
        key = f"{float(key):.15g}"
    whole = _WHOLE_NUMBER.fullmatch(key)
    return whole[1] if whole else key


def name_key(name: str) -> str:
    """Return what column names share when they differ only in case and punctuation."""
    return re.sub(r"[\W_]+", "", folded(name))


def names_ids(column: str) -> bool:
    """Tell whether the name of a column suggests that it holds ids."""
    return _ID_NAME.search(column) is not None


def names_annotation(column: str) -> bool:
    """Tell whether a column of this name describes the rows, even if it holds numbers."""
    return name_key(column) in _ANNOTATIONS


def names_direction(name: str) -> bool:
    """Tell whether a name is that of a signature's genes that go up, or of those that go down."""
    return _DIRECTION.fullmatch(name_key(name)) is not None


def plain_id(cell: str) -> str:
    """Write out a whole number that R has shortened, as it turns the id 100000 into 1e+05."""
    is_shortened = "e+" in cell and _SCIENTIFIC.fullmatch(cell) and float(cell).is_integer()
    return f"{float(cell):.15g}" if is_shortened else cell


class NumberStyle(NamedTuple):
    decimal: str = "."
    has_thousands: bool = False
    """Whether the other mark is known to separate thousands."""
    doubtful: str = ""
    """An example such as 7.597, if the mark could also separate thousands in every number."""

    def notes(self, source: Source, place: str) -> list[str]:
        """Say how the mark was taken in this `place` of the file, if that was in doubt."""
        if not self.doubtful or source.is_workbook:
            return []
        text = f"In {place}, {self.doubtful} has three decimals, and is not in the thousands."
        return [source.assumed("decimal mark", text, "decimal")]

    def read(self, cell: str) -> float:
        """Return the number, or NaN if it is missing. Raises ValueError for anything else."""
        cell = cell.strip().replace("−", "-")
        if cell.casefold() in _NO_NUMBER:
            return math.nan
        if not is_number(cell):
            raise ValueError(cell)
        whole, mark, fraction = cell.partition(self.decimal)
        if grouped := _THOUSANDS.fullmatch(whole):
            separator = grouped[1]
            if separator in ".," and not (mark or self.has_thousands):
                raise ValueError(cell)
            whole = whole.replace(separator, "")
        if _OTHER_MARK[self.decimal] in whole:
            raise ValueError(cell)
        return float(f"{whole}.{fraction}" if mark else whole)


def number_style(cells: Iterable[str], source: Source, delimiter: str) -> NumberStyle | None:
    """Find how these numbers are written, or None if none of them has a point or a comma."""
    if source.decimal:
        return NumberStyle(source.decimal, has_thousands=True)
    unclear: dict[str, str] = {}
    has_hundreds = False
    for cell in filter(is_number, map(str.strip, cells)):
        marks = re.findall("[.,]", cell)
        if not marks:
            has_hundreds = has_hundreds or _HUNDREDS.fullmatch(cell) is not None
        elif not _THOUSANDS.fullmatch(cell):
            return NumberStyle(marks[-1], has_thousands=len(marks) > 1)
        elif len(marks) > 1:
            return NumberStyle(_OTHER_MARK[marks[0]], has_thousands=True)
        else:
            unclear.setdefault(marks[0], cell)
    if not unclear:
        return None
    # Every mark is followed by three digits, as in 7,597. Beside 950 that may well be thousands.
    mark, example = unclear.popitem()
    is_usual = mark == "." or delimiter == ";"
    if not unclear and is_usual and (source.is_workbook or not has_hundreds):
        return NumberStyle(mark, doubtful=example)
    raise source.fault(
        f"{example} could mean {example.replace(mark, '')} or {example.replace(mark, '.')}. "
        "Save the file as .xlsx with numbers in its cells, or name the decimal mark: "
        f"{source.setting('decimal', repr('.'))} or with ','."
    )


def numbered_repeats(names: Sequence[str]) -> list[str]:
    """Number the names that repeat: `Unit (1)`, `Unit (2)`."""
    total, seen = Counter(names), Counter[str]()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(f"{name} ({seen[name]})".strip() if total[name] > 1 else name)
    return numbered
