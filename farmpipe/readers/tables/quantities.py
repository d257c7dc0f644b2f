"""Choosing among the kinds of value that one file holds, such as counts beside TPM."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from farmpipe.core.assumptions import Assumption
from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.tables.cells import name_key

_BY_SCALE = {
    "counts": ("counts", "count", "unstranded", "rawcount", "rawcounts", "readcount"),
    "linear": (
        *("tpm", "abundance", "tpmunstrand", "fpkm", "rpkm"),
        *("readspermillionmirnamapped", "scaledestimate"),
    ),
}
"""For each scale, the names of quantities that are on it, with the preferred ones first."""


class Wanted(NamedTuple):
    """What the settings and the model say about the values to read."""

    quantity: str | None = None
    scale: str | None = None
    trained: str | None = None
    """The quantity of a model's training file. A file with only one need not name it so."""
    clinical: Sequence[str] = ()
    """The names of clinical columns, where the matrix may hold those too."""
    other_files: Sequence[Path] = ()
    """The sample tables and the annotation, which may lie in the folder of the samples' files."""

    def named_among(self, names: Sequence[str]) -> str | None:
        """Return the one of these names that the setting, or else the model, asks for."""
        asked = self.quantity or self.trained
        if asked is None or asked in names:
            return asked
        return next((name for name in names if name_key(name) == name_key(asked)), None)

    def suited_among(self, names: Sequence[str]) -> list[str]:
        """Return those of the names that say that they are on the scale, the best first."""
        keys = {name_key(name): name for name in names}
        return [keys[key] for key in _BY_SCALE.get(self.scale or "", ()) if key in keys]

    def choose(
        self, source: Source, names: Sequence[str], kind: str, usual: str | None = None
    ) -> str:
        """Return the name that is asked for, or the only, the `usual` or the scale's one."""
        if named := self.named_among(names):
            return named
        suited = self.suited_among(names)
        likely = names if len(names) == 1 else [usual] if usual in names else suited
        lacking = self.quantity or (self.trained if len(names) > 1 else None)
        if likely and not lacking:
            return str(likely[0])
        fault = f"it has no {lacking}" if lacking else f"it has several {kind}"
        raise source.fault(f"{fault}. Set {source.key('quantity')} to one of {listing(names, 20)}.")

    def choice_note(self, source: Source, chosen: str, names: Sequence[str]) -> list[str]:
        """Say which of several quantities was read."""
        if len(names) < 2:
            return []
        others = listing((name for name in names if name != chosen), 6)
        text = f"The values are {chosen}. {source.key('quantity')} chooses another: {others}."
        return [text if self.quantity else Assumption("quantity", text, source.key("quantity"))]
