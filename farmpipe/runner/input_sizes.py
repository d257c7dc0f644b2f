"""What the files of a config hold. Each is counted once, as that means unpacking it."""

import json
import os
from contextlib import suppress
from pathlib import Path

from farmpipe.config.files import paths_of
from farmpipe.config.root import Config
from farmpipe.readers.digests import files_of
from farmpipe.readers.tables.sizes import Extent, extent_of
from farmpipe.runner.fingerprints import fingerprint
from farmpipe.runner.guard import STATE
from farmpipe.storage.atomic import replacing


def matrices_of(config: Config) -> set[str]:
    """Return the paths that are read as expression. The others are read as tables of text."""
    shared = [matrix for entry in config.entries for matrix in entry.shared_genes.shared_with]
    training = [entry.expression for entry in config.entries]
    return set(paths_of(*training, *(entry.expression for entry in config.validation), *shared))


def input_extent(path: str) -> Extent:
    """Return what a path of the config holds. Samples' own files give a value for each line."""
    files = [file for file in files_of(path) if os.access(file, os.R_OK)]
    if len(files) < 2:
        return _remembered(files[0]) if files else Extent()
    typical = _remembered(sorted(files, key=lambda file: file.stat().st_size)[len(files) // 2])
    return Extent(len(files) * (typical.lines or typical.cells), held=typical.held)


def _remembered(file: Path) -> Extent:
    status = file.stat()
    stamp = [str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    record = STATE / "sizes" / f"{fingerprint(stamp)}.json"
    with suppress(OSError, ValueError, TypeError):
        return Extent(*json.loads(record.read_text()))
    extent = extent_of(file)
    with suppress(OSError), replacing(record) as temporary:
        temporary.write_text(json.dumps(extent))
    return extent
