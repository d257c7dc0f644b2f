"""What GEO, GenePattern and ArrayExpress files add to a plain table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from farmpipe.core.text import listing
from farmpipe.readers.cells import is_word, name_key
from farmpipe.readers.layout import TextTable
from farmpipe.readers.sample_table import SampleTable
from farmpipe.readers.source import Source, open_text

_GEO_END = "!series_matrix_table_end"
_GEO_FIELDS = ("title", "geo_accession", "source_name_ch1", "source_name_ch2", "description")
_MAGE_TAB_ROWS = {"reporterref", "compositeelementref", "termsourceref", "coordinateref"}
_ASSAY_COLUMNS = ("Hybridization Name", "Assay Name")


def is_geo(table: TextTable) -> bool:
    return any(line.startswith(("!Series_", "!Sample_")) for line in table.preamble)


def geo_samples(table: TextTable) -> SampleTable:
    """Characteristics are placed by their `key:`, because a sample that lacks one is shifted."""
    width = len(table.header) - 1
    columns: dict[str, list[str]] = defaultdict(lambda: [""] * width)
    for line in table.preamble:
        field, *cells = table.split(line) or [""]
        field = field.removeprefix("!Sample_")
        if field not in _GEO_FIELDS and not field.startswith("characteristics"):
            continue
        for sample, cell in enumerate(cells[:width]):
            key, colon, value = cell.partition(":")
            if not (colon and field.startswith("characteristics")):
                key, value = field, cell
            elif not field.endswith("ch1"):
                key = f"{key.strip()} ({field[-3:]})"
            column = columns[key.strip()]
            column[sample] = "; ".join(filter(None, [column[sample], value.strip()]))
    return SampleTable.of(table.source, columns.items())


def geo_values(table: TextTable) -> TextTable:
    """The table, made to fail if it is empty or lacks its closing line."""

    def lines() -> Iterator[tuple[int, str]]:
        for number, line in table.lines:
            if line.startswith(_GEO_END):
                return
            yield number, line
        raise table.source.fault(f"the file is cut short: {_GEO_END} is missing. Fetch it again.")

    if not table.preview:
        raise table.source.fault(
            f"this series has {len(table.header) - 1} samples but its table of values is empty. "
            "RNA-seq series keep their values in a supplementary file on the GEO page: "
            "give that as data.expression, and this file as data.samples."
        )
    return replace(table, lines=lines())


def gct_shape(table: TextTable) -> list[int]:
    """Genes, samples, gene annotations and sample annotations; empty if this is no GCT file."""
    if len(table.preamble) < 2 or not re.match(r"#1\.[23]\b", table.preamble[0]):
        return []
    shape = [int(number) for number in re.findall(r"\d+", table.preamble[1])]
    if len(shape) not in (2, 4):
        raise table.source.fault("a GCT file gives its numbers of genes and samples here.", 2)
    return shape if len(shape) == 4 else [*shape, 1, 0]


def mage_tab_columns(table: TextTable, quantity: str | None) -> list[int]:
    """The columns of one quantity, taking the second header row; empty for another format."""
    if not table.preview or name_key(table.preview[0][0].split(":")[0]) not in _MAGE_TAB_ROWS:
        return []
    quantities = next(table.rows())[1][1:]
    names = list(dict.fromkeys(filter(None, quantities)))
    if len(names) > 1 and quantity not in names:
        raise table.source.fault(
            f"it has {len(names)} quantities for each sample. "
            f"Set data.quantity to one of {listing(names, 20)}."
        )
    return [i for i, name in enumerate(quantities, 1) if len(names) < 2 or name == quantity]


def without_reference_rows(header: list[str], rows: list[list[str]]) -> list[list[str]]:
    """Describe each hybridisation of a two-colour SDRF by its patient, not by the reference RNA.

    Some sheets list only the reference for a hybridisation. The patient is then the source whose
    name starts the hybridisation's.
    """
    assay = next((header.index(name) for name in _ASSAY_COLUMNS if name in header), None)
    if assay is None or header[0] != "Source Name":
        return rows
    uses = Counter(row[0] for row in rows)
    references = {name for name, count in uses.items() if count > 2 and "reference" in name.lower()}
    patients = {row[0]: row for row in rows if row[0] not in references}
    described = {row[assay] for row in rows if row[0] not in references}
    about_source = header.index("Protocol REF") if "Protocol REF" in header else 1
    kept = []
    for row in rows:
        if row[0] not in references:
            kept.append(row)
        elif row[assay] not in described:
            patient = patients.get(row[assay].split(" ")[0], row)
            kept.append(patient[:about_source] + row[about_source:])
    return kept


def read_cls(source: Source) -> SampleTable:
    """A label for each column of the matrix, in the column `class`."""
    with open_text(source) as text:
        lines = [line.split() for line in text.lines if line.strip()]
    if len(lines) < 3:
        raise source.fault("a CLS file has three lines: counts, class names and labels.")
    labels = [label for line in lines[2:] for label in line]
    if any(line[0].startswith("#") for line in lines[2:]):
        raise source.fault("it holds several numeric profiles. Keep the one that is the outcome.")
    if lines[0][0].lower() != "#numeric":
        if lines[0][0] != str(len(labels)):
            raise source.fault(f"it announces {lines[0][0]} samples but has {len(labels)} labels.")
        labels = _class_names(source, labels, " ".join(lines[1]).lstrip("#").split())
    return SampleTable.of(source, [("class", labels)])


def _class_names(source: Source, labels: list[str], names: list[str]) -> list[str]:
    """GenePattern takes a number as a position among the names, and GSEA goes by first use."""
    used = list(dict.fromkeys(labels))
    if set(used) <= set(names) or any(map(is_word, used)):
        return labels
    if len(used) != len(names) or used != sorted(used, key=lambda label: (len(label), label)):
        raise source.fault(
            f"it is unclear which of {listing(names)} the label {used[0]} stands for. "
            "Write the class names in place of the numbers."
        )
    return [names[used.index(label)] for label in labels]
