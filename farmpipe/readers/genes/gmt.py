"""Reading a GMT file: a line for each set, with its name, a description and its genes."""

import re
import sys

from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.files.streams import open_text

MAX_CHARACTERS = 100_000_000
"""The limit for the unpacked file. It leaves room for some ten million listed genes."""
MAX_SETS = 100_000

_KEEP_FEWER = "Keep only the collections that you need."
_LAYOUT = (
    "A GMT file has a line for each set: its name, a description and its genes, with tabs between."
)
_WEIGHT = re.compile(r",-?\d+(\.\d+)?$")
"""Enrichr's libraries write a gene as `TP53,1.0`."""


def read_gene_sets(source: Source) -> dict[str, list[str]]:
    """Return the genes of each set, as written and in the order of the file."""
    if ".gmx" in map(str.lower, source.path.suffixes):
        raise source.fault(f"a GMX file has its sets in columns. Transpose it. {_LAYOUT}")
    sets: dict[str, list[str]] = {}
    characters = 0
    with open_text(source) as text:
        for number, line in enumerate(text.lines, 1):
            characters += len(line)
            source.check_limit(characters, MAX_CHARACTERS, "characters", _KEEP_FEWER)
            if not line.strip() or line.startswith("#"):
                continue
            name, genes = _parse(line, source, number)
            if set(sets.setdefault(name, genes)) != set(genes):
                raise source.fault(
                    f"a second set is called {listing([name])}. Rename one. {_LAYOUT}", number
                )
            source.check_limit(len(sets), MAX_SETS, "sets", _KEEP_FEWER)
    if not any(sets.values()):
        raise source.fault(f"it has no set with genes. {_LAYOUT}")
    return sets


def _parse(line: str, source: Source, number: int) -> tuple[str, list[str]]:
    if "\t" not in line:
        raise source.fault(f"this line has no tab. {_LAYOUT}", number)
    name, _, *genes = (cell.strip().strip('"').strip() for cell in line.split("\t"))
    if not name:
        raise source.fault(f"this set has no name. {_LAYOUT}", number)
    # A gene is in many sets, which can share one string.
    return name, [sys.intern(_WEIGHT.sub("", gene)) for gene in genes if gene]
