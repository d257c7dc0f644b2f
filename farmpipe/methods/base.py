"""What every row of the comparison is: a method with a name, a role and its own settings."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from farmpipe.config.analysis import FactorSettings
from farmpipe.core.gene_lists import GeneLists

if TYPE_CHECKING:
    from farmpipe.core.arrays import Columns
    from farmpipe.core.fits.result import Result
    from farmpipe.core.outcomes import Outcome
    from farmpipe.methods.training_set import TrainingSet

CUTOFF_FOLDS = 5
"""They place the cut-off of a method without folds of its own. With fewer, the folds' models
are so much weaker than the final one that the cut-off overshoots."""


class Role(StrEnum):
    SELECTOR = "selector"
    """It selects genes, and may be the study's finding."""
    COMPARATOR = "comparator"
    """It uses genes, but is only there to be compared with."""
    REFERENCE = "reference"
    """It chooses no gene by the outcome, and shows what a signature has to beat."""


class Account(NamedTuple):
    """What a method may draw on to describe its fit to the whole cohort."""

    outcome: "Outcome"
    has_covariates: bool
    tables: Mapping[str, "Columns"]
    """Those of its `Result`."""
    cite: Callable[[str], str]
    """From a work's key in `report.citations` to its number in brackets."""


class Row(BaseModel):
    """A row of the comparison, with every setting that it reads.

    Its fields are the params of its jobs, so no other key of the config can rerun it or, unseen,
    change its result. The workflow plans with these objects before it loads any numerical library,
    so each `fit` imports its own code.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    name: str
    """In tables and in the names of files."""
    label: str
    """In the report."""

    role: ClassVar[Role] = Role.SELECTOR

    @abstractmethod
    def sentence(self, account: Account) -> str:
        """Say what the method did, for the methods section of a paper."""


class Method(Row):
    """A row that is one fit to each training set."""

    factors: FactorSettings | None = None
    """How its factors are estimated, if it keeps any in the model."""
    of_sets: bool = False
    """Whether it is one of a GMT file's sets, which are too many for most tables."""

    uses_genes: ClassVar[bool] = True
    """Whether it reads expression at all."""
    is_assay: ClassVar[bool] = False
    """Whether its model is also written as a table, for scoring by hand."""
    has_folds: ClassVar[bool] = False
    """Whether it is tuned in folds of its own, so that a cut-off needs no further fits."""
    is_linear: ClassVar[bool] = True
    """Whether its score is a weighted sum, whose spread shows how far a fit has shrunk."""

    @property
    def is_frozen(self) -> bool:
        """Whether its model is stored, to score new samples."""
        return True

    @property
    def only_ranks(self) -> bool:
        """Whether its score has no scale of its own, and so no errors, calls or model file."""
        return False

    @property
    def needs_lists(self) -> bool:
        """Whether it must be given the rows that the config's gene lists name, before any fit."""
        return False

    def rows(self, lists: GeneLists) -> Sequence[Self]:
        """Return the method with those genes. An entry of `sets` gives a row for each set."""
        return [self]

    @abstractmethod
    def fit(self, training: "TrainingSet") -> "Result":
        """Fit the method to one training set."""

    @property
    def cost(self) -> int:
        """What a fit costs, roughly, in cross-validated lasso paths. It sizes the jobs."""
        return 1


AnyRow = TypeVar("AnyRow", bound=Method)
