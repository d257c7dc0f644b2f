"""Phrases that messages and notes share."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

_LONGEST_NAME = 60


def listing(names: Iterable[str], most: int = 3) -> str:
    shown = [_shortened(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + " and more" * (len(shown) > most)


def tally(labels: Iterable[str], most: int = 10) -> str:
    """The commonest labels with their counts."""
    counts = sorted(Counter(labels).items(), key=lambda item: (-item[1], item[0]))
    return listing((f"{label[:45]} ({count})" for label, count in counts), most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _shortened(name: str) -> str:
    name = "".join(character if character.isprintable() else " " for character in name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."
