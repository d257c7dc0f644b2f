"""The cohorts that a config lists, under `data` and under `validation`."""

from typing import Annotated

from pydantic import Field

from farmpipe.config.files import Files, Matrix, Reading, TrainingFiles, paths_of
from farmpipe.config.outcome import EntryOutcomeSettings
from farmpipe.config.outcome_entries import Codings
from farmpipe.config.values import Text
from farmpipe.core.choices import Scale, Standardize

Name = Annotated[Text, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]


class DataSettings(TrainingFiles):
    name: Name | None = None
    """Names one of several cohorts in tables and files: letters, digits, `_`, `.` and `-`."""
    outcome: EntryOutcomeSettings | None = None
    """The outcome, where this cohort records it differently. Without `column`, what differs."""
    outcomes: Codings = Field({}, exclude=True)
    """The same for each of the study's `outcomes`, by its name."""
    unrelated_ids: bool = False
    """Say that ids which also occur in another cohort, such as S1, belong to other patients."""

    @property
    def loaded(self) -> TrainingFiles:
        """What loading reads. An annotation has no effect on the cohort, except through `genes`."""
        keys = {key: getattr(self, key) for key in TrainingFiles.model_fields}
        if self.genes is None:
            keys["annotation"] = None
        return TrainingFiles(**keys)

    def files(self) -> list[str]:
        """Return the paths that the cohort is read from."""
        genes = self.shared_genes.files()
        return paths_of(self.expression, *self.samples, *genes, self.loaded.annotation)

    def annotation_files(self) -> list[str]:
        return paths_of(self.annotation)

    def all_files(self) -> list[str]:
        return paths_of(*self.files(), self.annotation)


class CohortEntry(Reading):
    """The keys of a `validation` entry that decide how its cohort is read."""

    name: Name
    """Names the cohort in tables and files: letters, digits, `_`, `.` and `-`."""
    samples: Files = Field([])
    """The sample table or tables. By default those of a single training cohort, unless the entry
    has its own `expression` whose samples they do not list, or sets `unrelated_ids` with it."""
    scale: Scale | None = None
    """What the values are. By default as in training."""
    simulated: bool = False
    """Label its results as coming from simulated data. They always are if training's are."""
    expression: Matrix | None = None
    """The matrix. By default that of a single training cohort, without its subset."""
    outcome: EntryOutcomeSettings | None = None
    """The outcome, where this cohort records it differently. Without `column`, what differs."""
    outcomes: Codings = Field({}, exclude=True)
    """The same for each of the study's `outcomes`, by its name."""
    unrelated_ids: bool = False
    """Say that ids which also occur in training, such as S1, belong to other patients. It counts
    only with an `expression` of its own."""


class ValidationSettings(CohortEntry):
    standardize: Standardize = "training"
    """`cohort` rescales each gene to its training mean and SD, for another platform."""

    def files(self, training: DataSettings | None) -> list[str]:
        """Return the paths that it may be read from. `training` is the only training cohort."""
        if training is None:
            return paths_of(self.expression, *self.samples, self.annotation)
        expression = self.expression or training.expression
        return paths_of(expression, *(self.samples or training.samples), self.annotation)
