"""The `gene_assignment` column of Affymetrix's Gene ST, Exon and HTA arrays."""

from farmpipe.readers.tables.cells import is_missing

ASSIGNMENT = "gene_assignment"


def assigned_symbols(cell: str) -> str:
    """Return the symbols in `NM_000546 // TP53 // tumor protein p53 // 17p13 // 7157 /// ...`."""
    entries = (entry.split("//") for entry in cell.split("///"))
    symbols = (fields[min(len(fields) - 1, 1)].strip() for fields in entries)
    return " /// ".join(dict.fromkeys(symbol for symbol in symbols if not is_missing(symbol)))
