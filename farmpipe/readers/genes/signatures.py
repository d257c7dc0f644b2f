"""Reading a published signature: a list of genes, maybe with a column of weights."""

import math
import re

from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.genes.gene_list import WEIGHTS, Row, gene_in, open_gene_table
from farmpipe.readers.tables.cells import (
    NumberStyle,
    is_number,
    name_key,
    names_annotation,
    names_direction,
    names_ids,
    number_style,
)

_SYMBOLS = frozenset({"gene", "genes", "term", "symbol", "genesymbol"})
"""Of several columns of ids, one with such a name is taken."""
_RATIO = re.compile(
    r"(adj(usted)?|[ac]|crude|(uni|multi)vari(ate|able))?"
    r"(hr|or|rr|fc|foldchange|(hazards?|odds|risk)?ratios?|relativerisk|exp(coef|b|beta))"
    r"(value|os|dfs|pfs|rfs|persd|95ci)?"
)
_STATISTIC = re.compile(
    r"(adj(usted)?|raw|cox|logrank|wald|(neg|minus)?log(10)?)?"
    r"([pq](val(ues?)?)?|prz|prt|fdr|se|secoef|sd|stderror|auc|rank|freq(uency)?)(adj(ust(ed)?)?)?"
)
"""These two match the `name_key` of columns whose numbers are no weights."""
_P_VALUE = re.compile(r"[pq](val(ues?)?|adj)?|fdr")
_LOGGED = re.compile(r"\b(log|ln|coef|beta)")
"""In a longer name one word for a ratio or a p-value tells, unless another says it is a log."""
_SYMBOL = re.compile(r"(?!ENS[A-Z]*\d{11})[A-Z][A-Z\d-]+(orf\d+)?|[A-Z][a-z]+\d\w*")
_ALONE = "or keep only the genes to have weights fitted."


def read_signature(source: Source, is_signed: bool = False) -> list[str] | dict[str, float]:
    """Return the genes, with their weights if the file has a column of them.

    Without one, and if `is_signed`, those that it calls `down` weigh −1 and the others 1.
    A line such as `(intercept)` is passed over, so that a study's panel.tsv is a signature too.
    """
    with open_gene_table(source, may_have_weights=True) as table:
        header, rows = table.header, list(table.rows())
    named = [place for place, name in enumerate(header) if name_key(name) in _SYMBOLS]
    columns = table.columns if source.id else named[:1] or table.columns
    rows = [(line, cells) for line, cells in rows if gene_in(cells, columns[0])[:1] != "("]
    genes = [gene for _, cells in rows for place in columns if (gene := gene_in(cells, place))]
    if not genes:
        raise source.fault("it lists no gene.")
    width = max(len(header), *(len(cells) for _, cells in rows))
    rows = [(line, cells + [""] * (width - len(cells))) for line, cells in rows]
    rows = [(line, cells) for line, cells in rows if any(gene_in(cells, i) for i in columns)]
    weights = _weight_column(source, header, rows, columns)
    if weights is None:
        if not (named or source.id):
            _refuse_further_genes(source, rows, columns)
        return _signs(header, rows, columns) if is_signed else list(dict.fromkeys(genes))
    style = number_style((cells[weights] for _, cells in rows), source, table.delimiter)
    signature: dict[str, float] = {}
    for gene, (line, cells) in zip(genes, rows, strict=True):
        if gene in signature:
            raise source.fault(f"{gene} has a second weight. Keep one, or their sum.", line)
        signature[gene] = _number(cells[weights], style or NumberStyle())
        if not math.isfinite(signature[gene]):
            raise source.fault(f"the weight of {gene} is no number. Give every gene one.", line)
    return signature


def _signs(header: list[str], rows: list[Row], columns: list[int]) -> dict[str, float]:
    """A gene's direction is the heading of its column, or else a cell of its row."""
    signs = {}
    for _, cells in rows:
        for place in columns:
            words = filter(names_direction, [*header[place : place + 1], *cells])
            if gene := gene_in(cells, place):
                signs[gene] = 1.0 if "up" in name_key(next(words, "up")) else -1.0
    return signs


def _weight_column(
    source: Source, header: list[str], rows: list[Row], genes: list[int]
) -> int | None:
    """Return the column named for weights, or the only other one if its numbers can be weights."""
    named = [place for place, name in enumerate(header) if name_key(name) in WEIGHTS]
    if named and len(genes) == 1:
        return named[0]
    columns = list(zip(*(cells for _, cells in rows), strict=True))
    filled = [place for place, cells in enumerate(columns) if any(cells) and place not in genes]
    names = header + [""] * (len(columns) - len(header))
    # Numbers before the genes, with no heading, count the rows.
    others = [place for place in filled if place > genes[0] or names[place]]
    numeric = [i for i in others if any(map(is_number, columns[i])) and not _names_ids(names[i])]
    if not numeric:
        return None
    if len(others) + len(genes) > 2:
        raise source.fault(
            f"it does not say which numbers are the weights. Head their column `weight`, {_ALONE}"
        )
    name = names[numeric[0]]
    is_signed = any(cell.startswith(("-", "−")) for cell in columns[numeric[0]])
    words = re.findall(r"[a-z]+", name.lower())
    has_ratio = any(map(_RATIO.fullmatch, words)) and not _LOGGED.search(" ".join(words))
    if (has_ratio or _RATIO.fullmatch(name_key(name))) and not is_signed:
        raise source.fault(
            f"{name} holds ratios, of which those below 1 count against the outcome. Give their "
            f"logs in a column headed `weight`, {_ALONE}"
        )
    has_p_value = any(map(_P_VALUE.fullmatch, words)) and not is_signed
    if has_p_value or _STATISTIC.fullmatch(name_key(name)):
        raise source.fault(
            f"{name} holds no weights. Give the coefficients in a column headed `weight`, {_ALONE}"
        )
    return numeric[0]


def _names_ids(name: str) -> bool:
    return bool(name) and (names_annotation(name) or names_ids(name))


def _refuse_further_genes(source: Source, rows: list[Row], genes: list[int]) -> None:
    """Refuse symbols in other columns, unless they stand beside probes or other such ids."""
    listed = [cells[place] for _, cells in rows for place in genes if cells[place]]
    further = {
        cell
        for _, cells in rows
        for cell in cells
        if _SYMBOL.fullmatch(cell) and not names_direction(cell)
    }.difference(listed)
    are_ids = all(re.search(r"^\d|_|\d{6}", name) for name in listed)
    if len(further) > max(len(rows) // 2, 1) and not are_ids:
        raise source.fault(
            f"other columns seem to hold genes too ({listing(sorted(further))}). Put one gene on "
            "each line, or head the one column that counts `gene`."
        )


def _number(cell: str, style: NumberStyle) -> float:
    try:
        return style.read(cell)
    except ValueError:
        return math.nan
