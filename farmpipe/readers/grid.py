"""The numbers in an expression file, before it is known which way they are turned."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.text import listing
from farmpipe.readers import formats
from farmpipe.readers.cells import is_number, is_word, name_key, names_ids
from farmpipe.readers.layout import TextTable, find_table
from farmpipe.readers.sample_table import SampleTable
from farmpipe.readers.source import Source, as_cell, open_text, reading
from farmpipe.readers.values import check_size, read_values

_ANNOTATIONS = frozenset(
    {"", "chr", "chrom", "chromosome", "start", "end", "stop", "strand", "length", "width"}
    | {"genelength", "effectivelength", "description", "name", "genename", "genetitle"}
    | {"symbol", "genesymbol", "hugosymbol", "entrez", "entrezid", "entrezgene", "entrezgeneid"}
    | {"gene", "probe", "sample"}
    | {"id", "geneid", "probeid", "locusid", "sampleid", "genetype", "biotype", "genebiotype"}
)


@dataclass(frozen=True)
class Grid:
    source: Source
    labels: list[tuple[str, list[str]]]
    """The columns that name and describe the rows."""
    columns: list[str]
    values: Floats
    """(rows, columns)"""
    samples: SampleTable | None = None
    """Where the format makes the columns samples: what the file says about each, if anything."""


def read_grid(source: Source, quantity: str | None) -> Grid:
    if source.suffix == ".h5ad":
        grid = _read_h5ad(source, quantity)
    elif source.suffix == ".parquet":
        grid = _read_parquet(source)
    else:
        with open_text(source) as text:
            grid = _read_text(find_table(source, text.lines), quantity)
    if not grid.values.size:
        raise source.fault("the file holds no values.")
    if not any(any(cells) for _, cells in grid.labels):
        raise source.fault("no column holds the ids of the rows. Save it with its row names.")
    return grid


def _read_text(table: TextTable, quantity: str | None) -> Grid:
    if formats.is_geo(table):
        samples = formats.geo_samples(table)
        return _grid(formats.geo_values(table), [0], list(range(1, len(table.header))), samples)
    if shape := formats.gct_shape(table):
        return _read_gct(table, *shape)
    if numbers := formats.mage_tab_columns(table, quantity):
        return _grid(table, [0], numbers, SampleTable({}))
    labels = _label_columns(table)
    return _grid(table, labels, sorted(set(range(len(table.header))) - set(labels)), None)


def _label_columns(table: TextTable) -> list[int]:
    """Ids and annotations: columns with a known name or mostly with words, and often the first."""
    rows = [row for row in table.preview if len(row) >= len(table.header)]
    columns = [[row[i] for row in rows] for i in range(len(table.header))]
    # Of two columns the second holds the values, even if it is called `Sample`.
    named = table.header if len(table.header) > 2 else table.header[:1]
    labels = [
        i
        for i, cells in enumerate(columns)
        if (i < len(named) and name_key(named[i]) in _ANNOTATIONS) or _has_words(cells)
    ]
    first = next((i for i, name in enumerate(table.header) if name or any(columns[i])), 0)
    if first in labels:
        return labels
    has_other_ids = any(names_ids(table.header[i]) for i in labels)
    is_fractions = 2 * sum(bool(re.search(r"[.,]\d*[1-9]", cell)) for cell in columns[first]) > len(
        rows
    )
    if names_ids(table.header[first]) or not (has_other_ids or is_fractions):
        return sorted([first, *labels])
    return labels


def _has_words(cells: list[str]) -> bool:
    if all(map(is_number, cells[:2])):
        return False
    return sum(map(is_word, cells)) > sum(map(is_number, cells))


def _grid(
    table: TextTable, labels: list[int], numbers: list[int], samples: SampleTable | None
) -> Grid:
    if not numbers:
        raise table.source.fault(
            f"no column holds numbers. The header was read as: {listing(table.header, 5)}."
        )
    cells, values = read_values(table, labels, numbers)
    named = [(table.header[i], column) for i, column in zip(labels, cells, strict=True)]
    return Grid(table.source, named, [table.header[i] for i in numbers], values, samples)


def _read_gct(table: TextTable, genes: int, samples: int, about_genes: int, about: int) -> Grid:
    check_size(table.source, genes * samples)
    start = min(1 + about_genes, len(table.header))
    described = [
        (row[0], (row + [""] * samples)[start:][:samples]) for _, row in islice(table.rows(), about)
    ]
    numbers = list(range(start, len(table.header)))
    grid = _grid(table, list(range(start)), numbers, SampleTable.of(table.source, described))
    if grid.values.shape != (genes, samples):
        raise table.source.fault(
            f"it announces {genes:,} genes and {samples:,} samples, but has "
            f"{len(grid.values):,} and {len(numbers):,}. Is it cut short?"
        )
    return grid


def _read_parquet(source: Source) -> Grid:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with reading(source, pa.ArrowException), pq.ParquetFile(source.path) as file:
        check_size(source, file.metadata.num_rows * (file.metadata.num_columns - 1))
        table = file.read()
    names = table.column_names
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    labels = [names.index(name) for name in index if name in names]
    numbers: list[int] = []
    for i, field in enumerate(table.schema):
        is_numeric = pa.types.is_floating(field.type) or pa.types.is_integer(field.type)
        if i not in labels:
            is_id = i == 0 and pa.types.is_integer(field.type) and names_ids(field.name)
            is_value = is_numeric and not is_id and name_key(field.name) not in _ANNOTATIONS
            (numbers if is_value else labels).append(i)
    values = np.empty((len(numbers), len(table)))
    for row, i in zip(values, numbers, strict=True):
        row[:] = table[i].to_numpy()
    named = [(names[i], [as_cell(cell) for cell in table[i].to_pylist()]) for i in labels]
    return Grid(source, named, [names[i] for i in numbers], values.T)


def _read_h5ad(source: Source, layer: str | None) -> Grid:
    try:
        import h5py
        from anndata.io import read_elem
    except ImportError:
        raise source.fault("h5ad files need anndata. Install it: pip install anndata") from None

    with reading(source, KeyError), h5py.File(source.path) as file:
        samples, genes = read_elem(file["obs"]), read_elem(file["var"])
        check_size(source, len(samples) * len(genes))
        layers = {name: f"layers/{name}" for name in file.get("layers", ())}
        layers |= {"X": "X"} if "X" in file else {}
        if (layer or "X") not in layers:
            raise source.fault(f"set data.quantity to one of its layers: {listing(layers, 20)}.")
        stored = read_elem(file[layers[layer or "X"]])
    values = stored.toarray() if hasattr(stored, "toarray") else stored
    described = [(str(name), [as_cell(cell) for cell in samples[name]]) for name in samples]
    return Grid(
        source,
        [("", [str(gene) for gene in genes.index])],
        [str(sample) for sample in samples.index],
        np.asarray(values, dtype=np.float64).T,
        SampleTable.of(source._replace(decimal="."), described),
    )
