"""Settings of the further rows of the comparison: other people's signatures and estimators."""

import math
import re
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from farmpipe.config.files import File, GeneList, paths_of
from farmpipe.config.section import Section
from farmpipe.config.values import Text

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")
_NO_TEXT = re.compile(r"[\d.-]+(e-?\d+)?|na|nan|null|none|true|false|inf|infinity", re.IGNORECASE)
"""Programs that read a table take these for a number, a date or a missing value."""
_CLASS = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)+")

RESERVED_NAMES = (
    *("baseline", "clinical", "depth", "technical", "factors_only", "random_genes"),
    *("references", "treat_all"),
)
"""The reference rows, the job that they share, and a curve among the methods' own."""


def _plain_name(name: str) -> str:
    if not _NAME.fullmatch(name) or _NO_TEXT.fullmatch(name):
        raise ValueError(
            "must be a word such as sweeney3, of at most 40 letters, digits, _, . and -, that "
            "starts with a letter or a digit and reads as no number or missing value"
        )
    return name


def _class_name(name: str) -> str:
    if not _CLASS.fullmatch(name):
        raise ValueError("must name a class with its module, as in sklearn.svm.SVC")
    return name


def _weights_are_numbers(genes: Any) -> Any:
    """Name a gene whose weight is no number, which would otherwise pass for an unknown key."""
    if not isinstance(genes, dict) or "path" in genes:
        return genes
    for gene, weight in genes.items():
        try:
            is_number = math.isfinite(float(weight))
        except (TypeError, ValueError):
            is_number = False
        if not is_number:
            raise ValueError(
                f"the weight of {gene} must be a number. To have the weights fitted, list the "
                "genes alone, as in [GBP5, KLF2]"
            )
    return genes


Direction = Literal["up", "down"]
Signature = Annotated[GeneList | dict[Text, float], BeforeValidator(_weights_are_numbers)]


class CompareEntry(Section):
    name: Annotated[Text, AfterValidator(_plain_name)] = ""
    """Names the row in tables and files: up to 40 letters, digits, `_`, `.` and `-`. An entry of
    `sets` needs none."""
    genes: Signature | None = None
    """Genes with published weights, or alone. Or a file of either kind, or another study's model
    file."""
    sets: File | None = None
    """A GMT file, which gives a row for each set. NAME_UP and NAME_DN are one signature, NAME."""
    score: Literal["fitted", "mean"] | None = None
    """`fitted` learns the genes' weights, and `mean` averages their z-scores within a cohort.
    Default: the given weights, or `fitted` without any."""
    direction: Direction | dict[Text, Direction] = "up"
    """`up` if a higher score means the positive class, a higher value or an earlier event. With
    `outcomes` it may be given for each, as in `{response: up, os: down}`."""
    estimator: Annotated[str, AfterValidator(_class_name)] | None = None
    """A scikit-learn class with its module, which is imported and run. It gets `genes`, or all,
    and the covariates."""
    params: dict[str, Any] = Field({})
    """The estimator's arguments."""

    def files(self) -> list[str]:
        return paths_of(self.sets, None if isinstance(self.genes, dict) else self.genes)

    @property
    def is_fixed(self) -> bool:
        """Whether the config alone shows that no weight is learned. A file may have weights too."""
        return self.score == "mean" or (self.score is None and isinstance(self.genes, dict))

    @model_validator(mode="before")
    @classmethod
    def _sets_are_named_after_their_file(cls, values: Any) -> Any:
        if not isinstance(values, dict) or "name" in values or not (sets := values.get("sets")):
            return values
        path = sets.get("path") if isinstance(sets, dict) else getattr(sets, "path", sets)
        stem = re.sub(r"[^A-Za-z0-9_.-]", "_", PurePath(str(path)).stem)
        return values | {"name": f"sets_{stem}"[:40]}

    @model_validator(mode="after")
    def _has_something_to_fit(self) -> Self:
        if not self.name:
            raise ValueError("give it a name, such as name: sweeney")
        if self.sets and (self.genes is not None or self.estimator):
            raise ValueError("sets gives the genes of many signatures. Remove genes and estimator")
        if not (self.genes or self.sets) and (self.genes is not None or not self.estimator):
            raise ValueError("give at least one gene in genes, or an estimator without genes")
        if isinstance(self.direction, dict):
            raise ValueError("direction is up or down, unless the study has outcomes")
        if self.params and not self.estimator:
            raise ValueError("params are an estimator's arguments. Name one, or remove them")
        if self.estimator and (self.score == "mean" or self.direction == "down"):
            raise ValueError("an estimator makes its own score. Remove score and direction")
        return self


def check_names(entries: list[CompareEntry], methods: tuple[str, ...]) -> None:
    """Refuse a name that another row has. Case is ignored, as some file systems ignore it."""
    taken = {*methods, *RESERVED_NAMES}
    for entry in entries:
        if entry.name.casefold() in taken:
            raise ValueError(
                f"compare has the name {entry.name}, which a method, a reference row or another "
                "entry has too. Choose another"
            )
        taken.add(entry.name.casefold())
