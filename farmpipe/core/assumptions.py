"""What farmpipe inferred and the user did not state."""

from collections.abc import Iterable, Sequence
from typing import Self


class Assumption(str):
    """A note that says what was assumed, and knows the setting that overrules it.

    It travels among the other notes of a cohort, so whatever reads a file can make one.
    """

    subject: str
    """What it is about, in a word or two, such as `scale` or `batch`."""
    setting: str
    """The config's key, with an example of a value where that helps."""

    def __new__(cls, subject: str, assumed: str, setting: str) -> Self:
        note = super().__new__(cls, assumed)
        note.subject, note.setting = subject, setting
        return note

    def __getnewargs__(self) -> tuple[str, str, str]:  # type: ignore[override]
        return self.subject, str(self), self.setting


def assumptions_among(notes: Iterable[str]) -> list[Assumption]:
    return [note for note in notes if isinstance(note, Assumption)]


def stored_notes(notes: Iterable[str]) -> list[str | tuple[str, str, str]]:
    """Return the notes in a form that JSON keeps whole."""
    return [note.__getnewargs__() if isinstance(note, Assumption) else note for note in notes]


def restored_notes(stored: Iterable[str | Sequence[str]]) -> list[str]:
    return [note if isinstance(note, str) else Assumption(*note) for note in stored]
