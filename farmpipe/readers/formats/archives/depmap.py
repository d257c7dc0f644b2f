"""DepMap's omics tables: a row for each sequencing run, with several ids before the genes."""

from dataclasses import replace

from farmpipe.core.text import counted
from farmpipe.readers.tables.cells import name_key
from farmpipe.readers.tables.grid import Grid

_DEFAULT_FLAGS = {
    "modelid": ("isdefaultentryformodel", "isdefaultentrymodel", "isdefaultentry"),
    "modelconditionid": ("isdefaultentryformc", "isdefaultentrymc"),
}
"""For each id that may repeat, the column that marks the run which stands for it."""


def default_entries(grid: Grid) -> Grid:
    """Name the rows by their model, and keep each model's default run. Other files pass."""
    keys = [name_key(name) for name, _ in grid.labels]
    ids = name_key(grid.source.id or "ModelID")
    flags = [keys.index(flag) for flag in _DEFAULT_FLAGS.get(ids, ()) if flag in keys]
    if ids not in keys or not flags:
        return grid
    grid = replace(grid, fixed_ids=keys.index(ids))
    name, cells = grid.labels[flags[0]]
    is_default = [cell.casefold() in ("yes", "true", "1") for cell in cells]
    if all(is_default) or not any(is_default):
        return grid
    text = (
        f"Left out: {counted(is_default.count(False), 'row')} that {name} does not mark. To keep "
        f"every run, {grid.source.setting('id', 'SequencingID')}."
    )
    note = text if grid.source.id else grid.source.assumed("runs", text, "id: SequencingID")
    return grid.with_rows(is_default).noting(note)
