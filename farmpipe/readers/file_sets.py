"""The files that a folder or a pattern stands for.

Planning a run lists them too, so this needs no numerical library.
"""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from farmpipe.readers.files.source import Source
from farmpipe.readers.formats.instruments.quantifiers import QUANTIFIERS

_WILDCARD = re.compile(r"[*?\[]")
_CLUTTER = re.compile(
    r"[.~].*|(gdc_)?manifest.*|annotations\.txt|readme.*|md5sums?.*|filelist\.txt|thumbs\.db"
    r"|.*log\.(final\.|progress\.|std\.)?out|.*sj\.out\.tab"
    r"|.*\.(log|summary|parcel|partial|json|md5|md|html|pdf|png|h5|bam|bai|cram|sh|r|py|tar)"
)
"""What downloads and pipelines leave beside the samples' files, in lower case."""
_CLUTTER_FOLDERS = {"logs", "aux_info", "libparams", "__macosx"}


def is_set(source: Source) -> bool:
    return bool(source.listed) or is_folder_or_pattern(source.path)


def is_folder_or_pattern(path: Path) -> bool:
    return path.is_dir() or (bool(_WILDCARD.search(str(path))) and not path.exists())


def files_of(source: Source) -> list[Path]:
    """Return the files that a source stands for."""
    return _expanded(source.listed) if source.listed else members(source.path)


def members(path: Path) -> list[Path]:
    """Return the files that a path stands for, in order. An ordinary one stands for itself."""
    if not is_folder_or_pattern(path):
        return [path]
    if path.is_dir():
        return _in_folders([path])
    # The part that exists is no pattern, even if a folder's name has brackets.
    root = next(parent for parent in path.parents if parent.is_dir() or parent == parent.parent)
    try:
        found = [each for each in root.glob(str(path.relative_to(root))) if each.name[0] != "."]
    except ValueError:  # As for a ** that is only part of a name.
        return []
    return _expanded(found)


def _expanded(paths: Sequence[Path]) -> list[Path]:
    """Return these files, and the samples' files in those of them that are folders."""
    files = [path for path in paths if not path.is_dir()]
    return sorted({*files, *_in_folders([path for path in paths if path.is_dir()])})


def _in_folders(folders: list[Path]) -> list[Path]:
    """Return the files of the first quantifier that has any, or else all but the clutter."""
    files = sorted(file for folder in folders for file in _walk(folder, set()))
    for quantifier in QUANTIFIERS:
        if named := [file for file in files if fnmatchcase(file.name.lower(), quantifier.files)]:
            return named
    return files


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Yield the files at any depth. Links are followed, as pipelines publish folders by them."""
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    for path in folder.iterdir():
        name = path.name.lower()
        if not path.is_dir():
            if not _CLUTTER.fullmatch(name):
                yield path
        elif name[0] != "." and name not in _CLUTTER_FOLDERS:
            yield from _walk(path, seen)
