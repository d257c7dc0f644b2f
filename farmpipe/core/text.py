"""Phrases that messages, notes and the report share."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

_LONGEST_NAME = 60
"""Characters of a user's name that a message shows."""
_LONGEST_LABEL = 45
"""Leaves room for a count within `_LONGEST_NAME`."""


def listing(names: Iterable[str], most: int = 3) -> str:
    """List the first few of a user's names, as in `a, b, c and more`."""
    shown = [_shortened(name) for name in islice(names, most + 1)]
    if len(shown) > most:
        return ", ".join(shown[:most]) + " and more"
    return ", ".join(shown)


def joined(words: Iterable[str]) -> str:
    """List all the words, as in `a, b and c`."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def tally(labels: Iterable[str], most: int = 10) -> str:
    """List the commonest labels with their counts."""
    counts = sorted(Counter(labels).items(), key=lambda item: (-item[1], item[0]))
    return listing((f"{label[:_LONGEST_LABEL]} ({count})" for label, count in counts), most)


def counted(count: float, noun: str) -> str:
    """Put a count before its noun, as in `1 gene` or `1,200 genes`."""
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def _shortened(name: str) -> str:
    name = "".join(character if character.isprintable() else " " for character in name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."
