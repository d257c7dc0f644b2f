"""The columns of a sample table: typed by their values, and told apart by their names.

No value tells a scanner from a subtype, nor a scan date from a date of death.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from farmpipe.cohorts.ids import sorted_labels
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.errors import InputError
from farmpipe.readers.tables.cells import folded
from farmpipe.readers.tables.dates import days_of
from farmpipe.readers.tables.sample_table import Column

_MOST_ALONE = 0.5
"""Where more of the samples have a value of their own, the values are ids or measurements."""

_WRAPPING = re.compile(
    r"characteristics?|comment|factor|parameter|value|ch|id|identifier|name|number|num|no|nr|code"
    r"|label|barcode"
)
"""What archives put around a name, and the words that only say how a thing is written."""
_BATCH = re.compile(r"batch(es)?|plates?|study|studies|datasets?|platforms?|cent(re|er)s?")
_OF_THE_LAB = re.compile(
    r".*batch(es)?|plates?|platforms?|flowcell|lane|sentrix|sequencer|scanner|instrument|machine"
    r"|operator|technician|technical|rin|rqn|dv|reads|mapped"
)
"""These words mean the lab's work wherever they stand in a name."""
_SOURCE = re.compile(
    r"run|chip|slide|array|kit|lot|lab|laboratory|facility|cent(re|er)|hospital|institut(e|ion)"
    r"|study|dataset|series|extraction|hybridi[sz]ation|prep|preparation"
)
"""These words do so at the end of a name, if the values repeat: `seq_run`, but not `study_arm`."""
_LAB_STEP = re.compile(
    r"scan(ned|ning)?|hyb\w*|extract\w*|isolat\w*|prep\w*|lib|librar\w*|read|seq|sequenc\w*|run|process\w*"
    r"|assay\w*|array|chip|label+ing|amplif\w*|c?rna\w*|cdna|q?pcr|experiment"
)
_OF_A_STEP = re.compile(
    r"date|day|week|month|year|time|timestamp|order|round|method|protocol|site|depth|size|quality"
)
_CLINICAL = re.compile(
    r"death|dead|died|dod|alive|vital|last|follow\w*|fu|censor\w*|surviv\w*|relaps\w*|recurr\w*"
    r"|progress\w*|respon\w*|remission|outcome|endpoint|event|os|pfs|dfs|rfs|efs|dss|pfi|dmfs"
)
"""The words of an endpoint."""
_IN_THE_CLINIC = re.compile(r"ct|pet|mri|bone|tooth|germinal|in|on|off|end|until|since")
"""With these, a word of the lab has another meaning, as in `pet_scan_date` or `days_on_study`."""
_PATIENT = re.compile(r"patient|subject|donor|participant|individual|case|animal|mouse|rat")
_JOINED_ENDING = re.compile(r"(?<=[a-z]{3})(id|name|number|num|no|nr|code|date)$")


@dataclass(frozen=True)
class TypedColumn:
    name: str
    labels: list[str]
    """Each sample's value as text, which is empty where the value is missing."""
    numbers: Floats | None = None
    """The values, if they are numbers or dates in days, with NaN where one is missing."""
    is_date: bool = False

    @classmethod
    def of(cls, column: Column, samples: Sequence[str]) -> "TypedColumn":
        column = column.with_conflicts_joined()
        labels = column.labels(samples)
        try:
            numbers = column.numbers(samples)
        except InputError:
            numbers = None
        if (days := days_of(column.name, labels, numbers)) is not None:
            return cls(column.name, labels, days, is_date=True)
        return cls(column.name, labels, numbers)

    @cached_property
    def levels(self) -> list[str]:
        return sorted_labels(filter(None, self.labels))

    @cached_property
    def codes(self) -> Indices:
        """(n,) each sample's position in `levels`. Those without a value share the next code."""
        code_of = {level: code for code, level in enumerate([*self.levels, ""])}
        return np.array([code_of[label] for label in self.labels])

    @property
    def is_known(self) -> Mask:
        return self.codes < len(self.levels)

    @property
    def sizes(self) -> Indices:
        """How many samples have each of `levels`."""
        return np.bincount(self.codes[self.is_known])

    @property
    def repeats(self) -> bool:
        """Whether the values divide the samples into sets, as batches and patients do."""
        alone = np.count_nonzero(self.sizes == 1)
        return len(self.levels) > 0 and bool(alone <= _MOST_ALONE * self.sizes.sum())

    def as_sets(self) -> "TypedColumn":
        """Return the column itself or, for time stamps that seldom repeat, their days."""
        if self.numbers is None or not self.is_date or self.repeats:
            return self
        days = np.floor(self.numbers)
        names = np.nan_to_num(days).astype("datetime64[D]").astype(str)
        return TypedColumn(self.name, np.where(np.isnan(days), "", names).tolist(), days, True)


def names_a_batch(name: str) -> bool:
    """Tell whether the name is just a word for a batch, as `Plate ID` is and `seq_batch` is not."""
    return bool(_BATCH.fullmatch("".join(_words(name))))


def names_a_patient(name: str) -> bool:
    return bool(_PATIENT.fullmatch("".join(_words(name))))


def names_an_endpoint(name: str) -> bool:
    return _has(_CLINICAL, _words(name))


def is_technical(column: TypedColumn) -> bool:
    """Tell whether the column records the lab's work, or where a sample came from."""
    words = _words(column.name)
    if not words or _has(_CLINICAL, words) or names_a_batch(column.name):
        return False
    if _has(_OF_THE_LAB, words):
        return True
    if _has(_IN_THE_CLINIC, words):
        return False
    if _has(_LAB_STEP, words) and (column.is_date or _has(_OF_A_STEP, words)):
        return True
    return bool(_SOURCE.fullmatch(words[-1])) and column.repeats


def _has(pattern: re.Pattern[str], words: list[str]) -> bool:
    return any(map(pattern.fullmatch, words))


def _words(name: str) -> list[str]:
    """Split a name at punctuation, digits, capitals and endings such as id, and drop the latter."""
    spaced = folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    spaced = re.sub(r"flow\W?_?cell", "flowcell", spaced)
    parts = (_JOINED_ENDING.sub(r" \1", part) for part in re.findall(r"[^\W\d_]+", spaced))
    return [word for part in parts for word in part.split() if not _WRAPPING.fullmatch(word)]
