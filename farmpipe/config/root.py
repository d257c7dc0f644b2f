"""The whole configuration of a study."""

from typing import Self

from pydantic import ConfigDict, model_validator

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.config.files import paths_of
from farmpipe.config.inputs import InputSettings


class Config(AnalysisSettings, InputSettings):
    """Everything in `config/config.yaml`."""

    # A file with `outcomes` has no `outcome`, and gives one such config for each of them.
    model_config = ConfigDict(json_schema_extra={"required": ["data"]})

    def cohort_files(self) -> list[str]:
        """Return the paths that the training and the validation cohorts are read from."""
        paths = [path for entry in self.entries for path in entry.all_files()]
        return paths_of(
            *paths, *(p for each in self.validation for p in each.files(self.only_entry))
        )

    def all_files(self) -> list[str]:
        compared = (path for entry in self.compare for path in entry.files())
        return paths_of(*self.cohort_files(), self.gene_sets, *self.list_files(), *compared)

    @model_validator(mode="after")
    def _calls_have_two_classes(self) -> Self:
        if self.decision and self.outcome.type in ("continuous", "multiclass"):
            raise ValueError(
                f"decision calls samples positive or negative, which a {self.outcome.type} outcome "
                "has no classes for. Remove decision, or give two classes as a binary outcome"
            )
        return self
