"""Ensembl ids of any species, which files write with or without a version."""

import re

_ENSEMBL = re.compile(r"(ENS[A-Z]*[GT]R?\d+)(?:\.\d+(?:_\d+)?)?(_PAR_Y)?")


def is_ensembl(gene: str) -> bool:
    return _ENSEMBL.fullmatch(gene) is not None


def unversioned(gene: str) -> str:
    """Return an Ensembl id without its version, and any other id as it is."""
    ensembl = gene.startswith("ENS") and _ENSEMBL.fullmatch(gene)
    return ensembl[1] + (ensembl[2] or "") if ensembl else gene
