"""The table of human genes that comes with the package."""

import gzip
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

AMBIGUOUS = ""
"""This stands for the gene of a name that could mean several."""

_TABLE = Path(__file__).parent / "data/human_genes.tsv.gz"
_RODENT_STYLE = re.compile(r"(?!C\d+orf)[A-Z][0-9-]*[a-z][a-z0-9-]*")
"""An alias that is written like Trp53 or Sept2 is ignored, as it may mean another gene in mice."""
_UNNAMED = re.compile(r"LOC\d+")
"""NCBI's placeholder for a gene without a symbol. It often overlaps a named gene."""
_MITOCHONDRIAL = re.compile(r"MT(ATP[68]|CO[123]|CYB|ND[1-6]L?)")
"""HGNC calls these genes MT-CO2 and so on. NCBI has that name as an alias without the hyphen."""


class HumanGenes(NamedTuple):
    """The current symbols for each kind of name."""

    by_symbol: dict[str, tuple[str, ...]]
    """Current symbols and aliases. An alias that is a gene's current symbol means that gene."""
    by_entrez: dict[str, str]
    by_ensembl: dict[str, str]
    """An id of several genes has `AMBIGUOUS`."""
    reused: frozenset[str]
    """The current symbols that are an alias of another gene too, and may mean it in an old file."""

    def candidates(self, name: str) -> tuple[str, ...]:
        """Return the genes that a symbol of any age may mean."""
        if name in self.by_symbol:
            return self.by_symbol[name]
        # R writes HLA-A as HLA.A, and some tools write C1orf112 in capitals.
        return self.by_symbol.get(name.replace(".", "-").replace("ORF", "orf"), ())

    def current_symbol(self, name: str) -> str | None:
        """Return the gene of a symbol of any age, or None unless it means exactly one."""
        genes = self.candidates(name)
        return genes[0] if len(genes) == 1 else None


@cache
def human_genes() -> HumanGenes:
    """Read the table, once in a process."""
    _, *lines = gzip.decompress(_TABLE.read_bytes()).decode().splitlines()
    rows = [line.split("\t") for line in lines]
    by_alias: dict[str, tuple[str, ...]] = {}
    current: dict[str, tuple[str, ...]] = {}
    named: dict[str, str] = {}
    unnamed: dict[str, str] = {}
    for symbol, _, ensembl_ids, aliases in rows:
        current[symbol] = (symbol,)
        by_ensembl = unnamed if _UNNAMED.fullmatch(symbol) else named
        for name in filter(None, ensembl_ids.split("|")):
            by_ensembl[name] = AMBIGUOUS if name in by_ensembl else symbol
        for name in filter(None, aliases.split("|")):
            if not _RODENT_STYLE.fullmatch(name):
                by_alias[name] = (*by_alias.get(name, ()), symbol)
            # The pseudogene MTCO2P12 has the alias MTCO2 too, and COX2 comes before it.
            if mitochondrial := _MITOCHONDRIAL.fullmatch(name):
                current.setdefault(f"MT-{mitochondrial[1]}", (symbol,))
    by_entrez = {entrez: symbol for symbol, entrez, _, _ in rows}
    reused = frozenset(name for name in current if set(by_alias.get(name, ())) - {name})
    return HumanGenes(by_alias | current, by_entrez, unnamed | named, reused)
