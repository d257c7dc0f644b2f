"""The whole configuration of a study."""

from typing import Self

from pydantic import model_validator

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.config.inputs import InputSettings


class Config(AnalysisSettings, InputSettings):
    """Everything in `config/config.yaml`."""

    @model_validator(mode="after")
    def _calls_have_two_classes(self) -> Self:
        if self.decision and self.outcome.type in ("continuous", "multiclass"):
            raise ValueError(
                f"decision calls samples positive or negative, which a {self.outcome.type} outcome "
                "has no classes for. Remove decision, or give two classes as a binary outcome"
            )
        return self
