"""What a quantifier writes for one sample: a column for each kind of value, or no header at all."""

from dataclasses import replace

from farmpipe.readers.formats import plain
from farmpipe.readers.formats.instruments.quantifiers import (
    QUANTIFIERS,
    STAR,
    STAR_HEADER,
    Quantifier,
)
from farmpipe.readers.formats.instruments.sample_names import sample_names
from farmpipe.readers.tables.cells import is_number, is_word, name_key, names_annotation, names_ids
from farmpipe.readers.tables.grid import Grid, read_columns
from farmpipe.readers.tables.layout import TextTable
from farmpipe.readers.tables.quantities import Wanted
from farmpipe.readers.tables.sample_table import SampleTable

_STAR_FIRST_ROW = "N_unmapped"
_MOST_COLUMNS = 16
"""A wider table is a matrix, whatever its samples are called."""
_ARRAY_IDS, _ARRAY_VALUE = ("idref", "reporteridentifier"), "VALUE"
"""The columns of ids and of values in the table of one array, from GEO or ArrayExpress."""
_MEASURES = {"tpm", "fpkm", "rpkm", "cpm", "count", "counts", "raw_count", "scaled_estimate"}
"""Other quantifiers name their columns so. A table with two of these names is of one sample."""


def read_grid(table: TextTable, wanted: Wanted) -> Grid | None:
    """Read the column that the settings or the scale ask for. None if this is no such file."""
    header, source = table.header, table.source
    is_narrow = len(header) <= _MOST_COLUMNS
    for quantifier in QUANTIFIERS:
        # RSEM's credibility intervals make its table wide, while a coverage may be clinical.
        is_its_header = quantifier.counts and {quantifier.counts, quantifier.tpm}.issubset(header)
        if is_its_header and (is_narrow or quantifier.has_counts):
            return _read_column(table, quantifier, wanted)
    if not is_narrow:
        return None
    if header[0] == _STAR_FIRST_ROW and len(header) == len(STAR_HEADER):
        star = STAR._replace(counts="unstranded")
        return _read_column(table.without_header(STAR_HEADER), star, wanted)
    if _lacks_header(table):
        names = ["gene_id", "gene_name", *[""] * len(header)][: len(header) - 1]
        table = table.without_header([*names, *sample_names([source.path])])
        last = len(header) - 1
        return read_columns(table, list(range(last)), [last], SampleTable({}))
    if name_key(header[0]) in _ARRAY_IDS and _ARRAY_VALUE in header:
        return _read_column(table, None, wanted)
    if len(_MEASURES.intersection(map(str.lower, header))) > 1 or wanted.quantity in header:
        return _read_column(table, None, wanted)
    return None


def _lacks_header(table: TextTable) -> bool:
    """Recognise HTSeq's files: ids, perhaps further words, and one number, from the first line."""
    first, *middle, last = table.header if len(table.header) > 1 else ["", ""]
    is_value = is_number(last) or (last and not is_word(last)) or last.startswith("#")
    if table.source.header or not is_value or any(map(is_number, middle)):
        return False
    is_title = names_annotation(first) or (names_ids(first) and not any(map(str.isdigit, first)))
    between = (cell for row in table.preview for cell in row[1 : 1 + len(middle)])
    return not is_title and not any(map(is_number, between))


def _read_column(table: TextTable, quantifier: Quantifier | None, wanted: Wanted) -> Grid:
    source = table.source
    labels = plain.label_columns(table, wanted)
    columns = [name for i, name in enumerate(table.header) if i not in labels]
    usual = _usual(table, quantifier, wanted) if quantifier else _ARRAY_VALUE
    chosen = wanted.choose(source, columns, "measures of one sample", usual)
    grid = read_columns(table, labels, [table.header.index(chosen)], SampleTable({}))
    tool = f" from {quantifier.tool}" if quantifier else ""
    (sample,) = sample_names([source.path])
    note = f"{source.path.name} is one sample{tool}, named {sample} by its path."
    return replace(grid, columns=[sample], quantity=chosen).noting(
        note, *wanted.choice_note(source, chosen, columns)
    )


def _usual(table: TextTable, quantifier: Quantifier, wanted: Wanted) -> str | None:
    """Return the column that suits the scale. Without one, the counts."""
    if wanted.quantity or wanted.named_among(table.header):
        return None
    counts = quantifier.counts if quantifier.has_counts else ""
    tpm = "" if quantifier.tpm in STAR_HEADER else quantifier.tpm
    column = {"counts": counts, "linear": tpm, None: counts or tpm}.get(wanted.scale)
    if not column:
        source = table.source
        scales = [scale for scale, name in (("counts", counts), ("linear", tpm)) if name]
        raise source.fault(
            f"this is one sample from {quantifier.tool}, and no column is on the scale "
            f"{wanted.scale}. Set {source.key('scale')} to {' or '.join(scales)}, or name a column "
            f"with {source.key('quantity')}. For a model, transform it as the training file was."
        )
    return column
