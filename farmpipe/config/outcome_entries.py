"""The keys of a study with several outcomes."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from farmpipe.config.covariates import CovariateSettings
from farmpipe.config.files import PatternSettings
from farmpipe.config.outcome import OutcomeSettings
from farmpipe.config.values import Labels, Pattern, Text


class OutcomeEntry(OutcomeSettings):
    name: Text = ""
    """Names the outcome in tables and folders. Default: its column."""
    column: Text = ""
    """The column, as in `outcome`, whose other keys an entry takes too."""
    columns: Pattern | None = None
    """A regular expression. Each column that contains a match is an outcome, named after it."""
    subset: dict[Text, PatternSettings | Labels] = Field({})
    """Of the samples that each cohort's `subset` keeps, keep only these."""
    covariates: list[Text | CovariateSettings] | None = None
    """This outcome's covariates, in place of the study's."""

    @model_validator(mode="after")
    def _names_its_columns(self) -> Self:
        if bool(self.column) == bool(self.columns):
            raise ValueError("give either column, or columns with a pattern such as ^ic50_")
        if self.columns and self.name:
            raise ValueError("the outcomes of columns are named after their columns. Remove name")
        return self


def _by_name(codings: Any) -> Any:
    """Take a list of entries with names, as the study's `outcomes` is written."""
    if not isinstance(codings, list):
        return codings
    if not all(isinstance(entry, dict) and "name" in entry for entry in codings):
        raise ValueError("give each entry the name of one of the study's outcomes")
    named = {entry["name"]: {k: v for k, v in entry.items() if k != "name"} for entry in codings}
    if len(named) < len(codings):
        raise ValueError("two entries have the same name")
    return named


_Keys = dict[str, Any]
Codings = Annotated[
    dict[Text, _Keys],
    BeforeValidator(_by_name, json_schema_input_type=dict[str, _Keys] | list[_Keys]),
]
"""By the name of an outcome: the keys in which one cohort records it differently."""
