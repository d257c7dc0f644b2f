"""R's .rds and .RData files: matrices, data frames, and Bioconductor's containers of both."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source, only_one
from farmpipe.readers.formats.r_objects import RValue, read_objects
from farmpipe.readers.tables.cells import name_key, names_direction
from farmpipe.readers.tables.grid import Grid, is_numeric_label, label_names
from farmpipe.readers.tables.id_columns import Label
from farmpipe.readers.tables.quantities import Wanted
from farmpipe.readers.tables.sample_table import SampleTable, check_table_size
from farmpipe.readers.tables.symbol_columns import may_hold_symbols
from farmpipe.readers.tables.values import check_size

_LISTS = {"DGEList": ("counts", "samples"), "EList": ("E", "targets")}
"""edgeR's and limma's containers, with the names of their values and of their sample table."""
_MOST_DEPTH = 3
"""Lists within lists are searched for a table down to this depth."""
_MOST_CLINICAL_NUMBERS = 5
_LEAST_NUMERIC_SHARE = 0.75


class _Experiment(NamedTuple):
    """A container whose matrices have genes as rows."""

    assays: dict[str, RValue]
    usual: str | None
    samples: list[Label]
    genes: list[Label]
    """This and `samples` hold a data frame's columns. Row names come first, called ""."""


def read_grid(source: Source, wanted: Wanted) -> Grid:
    """Read the object that `sheet` names, or the only one that can be the expression."""
    tables = _tables(source)
    name = _choose(source, tables, _is_experiment, _is_matrix, _is_mostly_numbers)
    table = tables[name]
    if _is_experiment(table):
        grid = _experiment_grid(source, _experiment(table), wanted)
    elif _is_matrix(table):
        rows, columns, values = _matrix(source, table)
        if not (rows and columns):
            raise source.fault("the matrix lacks row names or column names. Give it dimnames.")
        grid = Grid(source, [("", rows)], columns, values)
    else:
        grid = _frame_grid(source, table, wanted)
    grid = grid.noting(*_object_note(source, name, tables, "matrix"))
    return replace(grid, has_other_tables=len(tables) > 1)


def _object_note(source: Source, name: str, names: Collection[str], what: str) -> list[str]:
    if len(names) < 2 or source.sheet:
        return []
    text = f"Of the objects in {source.path.name} ({listing(names, 6)}), the {what} is {name}."
    return [source.assumed("object", text, "sheet")]


def read_sample_table(source: Source, columns: Collection[str] = ()) -> SampleTable:
    """Read a data frame, or a container's sample data. `columns` help to tell which is meant."""
    tables = _tables(source)
    named = set(map(name_key, columns))

    def has_named(table: RValue) -> bool:
        return not named.isdisjoint(map(name_key, _column_names(table)))

    def is_described(table: RValue) -> bool:
        return not _is_matrix(table) and not _is_mostly_numbers(table)

    name = _choose(source, tables, has_named, is_described, _is_frame)
    table = tables[name]
    labels = _experiment(table).samples if _is_experiment(table) else _table_labels(source, table)
    if not any(cells for _, cells in labels):
        raise source.fault("the table has no rows.")
    return _sample_table(source, labels).noting(*_object_note(source, name, tables, "sample table"))


def read_gene_lines(source: Source) -> list[str]:
    """Return a table, a vector or a list of vectors as tab-separated lines, for their genes."""
    objects = read_objects(source)
    name = _choose(source, objects, _holds_genes)
    value = objects[name]
    if _is_frame(value) or _is_matrix(value):
        labels = _table_labels(source, value)
    elif value.is_numeric and value["names"]:
        labels = [("gene", value["names"].cells()), ("weight", value.cells())]
    else:
        parts = value.items() or [value]
        names = [key for key, _ in value.named_items()]
        if len(parts) > 1 and not all(map(names_direction, names)):
            raise source.fault(f"it holds the lists {listing(names)}. Save one with saveRDS.")
        labels = [("gene", [cell for part in parts for cell in part.cells()])]
    rows = zip(*([name, *cells] for name, cells in labels), strict=True)
    return ["\t".join(" ".join(cell.replace('"', "").split()) for cell in row) for row in rows]


def _holds_genes(value: RValue) -> bool:
    return _is_frame(value) or len(value) > 1


def _table_labels(source: Source, table: RValue) -> list[Label]:
    """Return a data frame or a matrix as columns of text, with any row names first."""
    if _is_frame(table):
        check_table_size(source, sum(len(column) for _, column in _frame_parts(table)[1]))
        return _frame_labels(table)
    check_table_size(source, len(table))
    names = [each.cells() for each in table["dimnames"].items()] or [[], []]
    return [("", names[0])] * bool(names[0]) + _split("", table)


def _tables(source: Source) -> dict[str, RValue]:
    """Return every matrix, data frame and container, also from lists, as GEOquery makes them."""

    def found(name: str, value: RValue, depth: int) -> Iterator[tuple[str, RValue]]:
        if _is_experiment(value) or _is_matrix(value) or _is_frame(value):
            yield name, value
        elif depth < _MOST_DEPTH and not value.classes:
            for key, item in value.named_items():
                yield from found(f"{name}${key}" if name else key, item, depth + 1)

    objects = read_objects(source)
    tables = dict(pair for name, value in objects.items() for pair in found(name, value, 0))
    if not tables:
        raise source.fault(
            "it holds no matrix, data frame, ExpressionSet, SummarizedExperiment, DGEList or "
            "EList. Save one of those with saveRDS."
        )
    return tables


def _choose(source: Source, tables: dict[str, RValue], *kinds: Callable[[RValue], bool]) -> str:
    """Return the name that `sheet` gives, or that of the only table of the first kind with any."""
    if list(tables) == [""]:
        return ""
    fitting = ([name for name in tables if kind(tables[name])] for kind in kinds)
    names = list(tables) if source.sheet else next(filter(None, fitting), list(tables))
    return only_one(names, source, "objects")


def _is_matrix(value: RValue) -> bool:
    is_dense = value.type in ("INT", "REAL", "STR") and len(value.shape) == 2
    return is_dense or "dgCMatrix" in value.classes


def _is_frame(value: RValue) -> bool:
    is_bioconductor = value["listData"] and value["nrows"]
    return "data.frame" in value.classes or bool(is_bioconductor or value["varMetadata"])


def _is_experiment(value: RValue) -> bool:
    has_slots = value["assayData"] or (value["assays"] and value["colData"])
    return bool(has_slots) or any(name in _LISTS for name in value.classes)


def _is_mostly_numbers(value: RValue) -> bool:
    """Tell a data frame of expression from a sample table, which has few columns or many words."""
    if not _is_frame(value):
        return False
    is_numeric = [column.is_numeric for _, column in _frame_parts(value)[1]]
    return sum(is_numeric) > max(_MOST_CLINICAL_NUMBERS, _LEAST_NUMERIC_SHARE * len(is_numeric))


def _experiment(value: RValue) -> _Experiment:
    if value["assayData"]:
        genes = _frame_labels(value["featureData"])
        return _Experiment(
            value["assayData"].parts(), "exprs", _frame_labels(value["phenoData"]), genes
        )
    if value["assays"]:
        assays = value["assays"]
        # Until 2019 the assays lay in the environment of a reference class.
        inner = assays["data"] or assays[".xData"].parts().get(".->data", RValue())
        ranges = value["rowRanges"]
        names = value["NAMES"] or ranges["ranges"]["NAMES"] or ranges["partitioning"]["NAMES"]
        about = _frame_labels(value["elementMetadata"]) + _frame_labels(ranges["elementMetadata"])
        genes = [("", names.cells())] * bool(names) + [label for label in about if label[0]]
        return _Experiment(inner["listData"].parts(), None, _frame_labels(value["colData"]), genes)
    parts = value.parts()
    values, samples = next(_LISTS[name] for name in value.classes if name in _LISTS)
    matrix = parts.get(values, RValue())
    genes, described = (_frame_labels(parts.get(name, RValue())) for name in ("genes", samples))
    # edgeR and limma go by the matrix's names. Those of the tables are often row numbers.
    rows, columns = [each.cells() for each in matrix["dimnames"].items()] or [[], []]
    if rows == [str(row + 1) for row in range(len(rows))] and any(name for name, _ in genes):
        rows, genes = [], [label for label in genes if label != ("", rows)]
    return _Experiment({values: matrix}, values, _named(described, columns), _named(genes, rows))


def _named(labels: list[Label], names: list[str]) -> list[Label]:
    """Give a table these row names, if there are any."""
    return [("", names), *(label for label in labels if label[0])] if names else labels


def _experiment_grid(source: Source, experiment: _Experiment, wanted: Wanted) -> Grid:
    assays = {name: a for name, a in experiment.assays.items() if _is_matrix(a) or _is_frame(a)}
    if not assays:
        raise source.fault("it holds no matrix of its own. In R, apply as.matrix to its assay.")
    assay = wanted.choose(source, list(assays), "assays", experiment.usual)
    rows, columns, values = _matrix(source, assays[assay])
    # A container's own names are the ones that R shows, whatever its matrices are called.
    is_numbered = experiment.genes and rows == [str(row + 1) for row in range(len(rows))]
    rows = dict(experiment.genes).get("", [] if is_numbered else rows)
    columns = dict(experiment.samples).get("", columns)
    described = [(name, cells) for name, cells in experiment.samples if name]
    if not columns:
        raise source.fault("its samples have no names. In R, set its colnames.")
    labels = [("", rows)] * bool(rows) + [
        (name, cells)
        for name, cells in experiment.genes
        if name and (may_hold_symbols(name) or name == source.id or not rows)
    ]
    return Grid(
        source,
        labels,
        columns,
        values,
        _sample_table(source, described),
        fixed_ids=0 if rows else None,
        notes=wanted.choice_note(source, assay, list(assays)),
    )


def _matrix(source: Source, value: RValue) -> tuple[list[str], list[str], Floats]:
    """Return the row names, the column names and the values."""
    if _is_frame(value):
        rows, parts = _frame_parts(value)
        check_size(source, sum(len(part) for _, part in parts))
        if words := [name for name, part in parts if not part.is_numeric]:
            raise source.fault(f"its assay holds no numbers in {listing(words)}. Keep its numbers.")
        return rows, [name for name, _ in parts], np.array([part.numbers() for _, part in parts]).T
    is_sparse = value.type == "S4"
    height, width = map(int, value["Dim"].numbers()) if is_sparse else value.shape
    check_size(source, height * width)
    values: Floats
    if is_sparse:
        values = np.zeros((height, width))
        columns = np.repeat(np.arange(width), np.diff(value["p"].numbers()).astype(np.intp))
        values[value["i"].numbers().astype(np.intp), columns] = value["x"].numbers()
    else:
        try:
            values = value.numbers().reshape(width, height).T
        except ValueError as error:
            raise source.fault(f"the matrix holds text ({error}). Keep its numbers.") from None
    names = [each.cells() for each in value["Dimnames" if is_sparse else "dimnames"].items()]
    return (names[0], names[1], values) if names else ([], [], values)


def _frame_parts(frame: RValue) -> tuple[list[str], list[tuple[str, RValue]]]:
    """Return a data frame's row names, unless R only numbers the rows, and its columns."""
    if frame["varMetadata"]:
        frame = frame["data"]
    if frame["listData"]:
        return frame["rownames"].cells(), frame["listData"].named_items()
    names = frame["row.names"].cells()
    is_automatic = frame["row.names"].type != "STR" and names[:1] == [""]
    return [] if is_automatic else names, frame.named_items()


def _column_names(table: RValue) -> list[str]:
    if _is_experiment(table):
        return [name for name, _ in _experiment(table).samples]
    return [name for name, _ in _frame_parts(table)[1]] if _is_frame(table) else []


def _frame_labels(frame: RValue) -> list[Label]:
    """Return the row names and every column that has one cell a row, as text."""
    rows, columns = _frame_parts(frame)
    labels = [label for name, column in columns for label in _split(name, column)]
    return [("", rows)] * bool(rows) + labels


def _split(name: str, column: RValue) -> list[Label]:
    """Return a column as text. A list gives none, and a matrix, such as one of Surv, several.

    The codes of SPSS or Stata come with a further column of their labels.
    """
    cells = column.cells()
    if "haven_labelled" in column.classes and column["labels"]:
        words = dict(zip(column["labels"].cells(), column["labels"]["names"].cells(), strict=True))
        return [
            (name, cells),
            (f"{name}.label", [cell and words.get(cell, cell) for cell in cells]),
        ]
    if len(column.shape) != 2 or column.shape[1] == 1:
        return [(name, cells)] if cells else []
    height, width = column.shape
    names = [each.cells() for each in column["dimnames"].items()][1:] or [[]]
    parts = names[0] or [str(number + 1) for number in range(width)]
    return [
        (f"{name}.{part}" if name else part, cells[i * height : (i + 1) * height])
        for i, part in enumerate(parts)
    ]


def _frame_grid(source: Source, frame: RValue, wanted: Wanted) -> Grid:
    """Read the numeric columns as values, and the row names and all other columns as labels."""
    rows, columns = _frame_parts(frame)
    stated = label_names(source, wanted.clinical)
    labels: list[Label] = [("", rows)] * bool(rows)
    names, numbers = [], []
    for position, (name, column) in enumerate(columns):
        values = column.numbers() if column.is_numeric and not column.shape else None
        may_be_ids = position == 0 and values is not None and not np.any(values % 1)
        if values is None or is_numeric_label(name, may_be_ids, stated):
            labels += _split(name, column)
        else:
            names.append(name)
            numbers.append(values)
            check_size(source, len(numbers) * len(values))
    return Grid(source, labels, names, np.array(numbers).T)


def _sample_table(source: Source, labels: list[Label]) -> SampleTable:
    return SampleTable.of(source._replace(decimal="."), labels)
