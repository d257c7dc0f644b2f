"""Reading an expression file, in whichever format it is."""

from farmpipe.readers.formats import gct, geo, h5ad, magetab, parquet, plain
from farmpipe.readers.grid import Grid
from farmpipe.readers.layout import TextTable, find_table
from farmpipe.readers.source import Source, open_text


def read_grid(source: Source, quantity: str | None) -> Grid:
    """Read the labels and values. `quantity` chooses where a file holds several kinds."""
    if source.suffix == h5ad.SUFFIX:
        grid = h5ad.read_grid(source, quantity)
    elif source.suffix == parquet.SUFFIX:
        grid = parquet.read_grid(source)
    else:
        with open_text(source) as text:
            grid = _read_text(find_table(source, text.lines), quantity)
    if not grid.values.size:
        raise source.fault("the file holds no values.")
    if not any(any(cells) for _, cells in grid.labels):
        raise source.fault("no column holds the ids of the rows. Save it with its row names.")
    return grid


def _read_text(table: TextTable, quantity: str | None) -> Grid:
    if geo.is_series(table):
        return geo.read_grid(table)
    if gct.is_gct(table):
        return gct.read_grid(table)
    if magetab.is_matrix(table):
        return magetab.read_grid(table, quantity)
    return plain.read_grid(table)
