"""AnnData files, which hold the samples' table beside one or more layers of values."""

import numpy as np

from farmpipe.readers.files.source import Source, as_cell, reading
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.quantities import Wanted
from farmpipe.readers.tables.sample_table import SampleTable
from farmpipe.readers.tables.symbol_columns import may_hold_symbols
from farmpipe.readers.tables.values import check_size

SUFFIX = ".h5ad"


def read_grid(source: Source, wanted: Wanted) -> Grid:
    """Read one layer, by default the one whose name suits the scale, or else `X`."""
    try:
        import h5py
        from anndata.io import read_elem
    except ImportError:
        raise source.fault("h5ad files need anndata. Install it: pip install anndata") from None

    with reading(source, KeyError), h5py.File(source.path) as file:
        layers = {name: f"layers/{name}" for name in file.get("layers", ())}
        for name, place in ("X", "X"), ("raw", "raw/X"):
            if place in file:
                layers.setdefault(name, place)
        usual = next(iter(wanted.suited_among(list(layers))), "X")
        layer = wanted.choose(source, list(layers), "layers", usual)
        # `raw` keeps the genes from before filtering, so it has a table of its own.
        genes = read_elem(file["raw/var" if layers[layer] == "raw/X" else "var"])
        samples = read_elem(file["obs"])
        check_size(source, len(samples) * len(genes))
        stored = read_elem(file[layers[layer]])
    values = stored.toarray() if hasattr(stored, "toarray") else stored
    described = [(str(name), [as_cell(cell) for cell in samples[name]]) for name in samples]
    labels = [("", [str(gene) for gene in genes.index])]
    for name in genes:
        if may_hold_symbols(name) or name == source.id:
            labels.append((name, [as_cell(cell) for cell in genes[name]]))
    return Grid(
        source,
        labels,
        [str(sample) for sample in samples.index],
        np.asarray(values, dtype=np.float64).T,
        SampleTable.of(source._replace(decimal="."), described),
        fixed_ids=0,
        notes=wanted.choice_note(source, layer, list(layers)),
    )
