"""Where caches can be kept. A home folder may be full, read-only or absent."""

import os
import tempfile
from pathlib import Path

ROOT_VARIABLE = "XDG_CACHE_HOME"
_ROOM_BYTES = 2**21
"""More than the compiled kernels and Matplotlib's list of fonts need."""


def user_cache(name: str) -> Path | None:
    """Return a program's folder in the user's cache, if it has room."""
    try:
        root = Path(os.environ.get(ROOT_VARIABLE) or Path.home() / ".cache")
    except RuntimeError:  # A container's user may have no home.
        return None
    return with_room(root / name)


def with_room(folder: Path) -> Path | None:
    """Make the folder and return it, if it can be written. Only writing shows a full quota."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(_ROOM_BYTES))
    except OSError:
        return None
    return folder
