"""A cohort ready for analysis: arrays, with the names and facts that belong to them."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Outcome
from farmpipe.storage.parquet import Facts, read_matrix, read_table, write_matrix


class Covariate(NamedTuple):
    """How one clinical column becomes rows of `Dataset.covariates`."""

    column: str
    levels: tuple[str, ...] = ()
    """Empty for a number. Otherwise the reference, then the levels that get a 0/1 row each."""

    @property
    def terms(self) -> list[str]:
        if not self.levels:
            return [self.column]
        return [f"{self.column}: {level} vs {self.levels[0]}" for level in self.levels[1:]]


@dataclass(frozen=True)
class Coding:
    """What turned the training files into numbers. New samples go through the same."""

    scale: str = "log"
    """The scale of the values in the file: `log`, `linear` or `counts`."""
    normalisation_genes: list[str] = field(default_factory=list)
    """For counts: the genes over which each sample's upper quartile is taken."""
    covariates: list[Covariate] = field(default_factory=list)
    quantity: str | None = None
    """The MAGE-TAB quantity or h5ad layer."""
    large_values: bool = False
    """Whether the values in the file were too large to pass for logs."""

    @property
    def terms(self) -> list[str]:
        """A name for each row of `Dataset.covariates`."""
        return [term for covariate in self.covariates for term in covariate.terms]

    def to_facts(self) -> Facts:
        return dict(vars(self))

    @classmethod
    def from_facts(cls, facts: Facts) -> "Coding":
        covariates = [Covariate(column, tuple(levels)) for column, levels in facts["covariates"]]
        return cls(**{**facts, "covariates": covariates})


class Exclusion(NamedTuple):
    """One line of the flow from the files to the analysis. The first removes nothing."""

    reason: str
    removed: int
    left: int
    examples: str = ""
    """A few of the removed names, as one phrase."""


@dataclass(frozen=True)
class Cohort:
    data: Dataset
    genes: list[str]
    samples: list[str]
    coding: Coding = field(default_factory=Coding)
    outcome_name: str = "outcome"
    """The outcome's column."""
    time_name: str = ""
    """The follow-up column, whose unit is that of the horizon."""
    classes: list[str] = field(default_factory=list)
    """What 0 and 1 stand for, in that order. Empty for a continuous outcome."""
    patients: list[str] = field(default_factory=list)
    """Each sample's group or patient, or its own id where it has neither."""
    absent_genes: list[str] = field(default_factory=list)
    """In a validation cohort: the training genes that its file lacks. Their rows are NaN."""
    simulated: bool = False
    sample_flow: list[Exclusion] = field(default_factory=list)
    gene_flow: list[Exclusion] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Sentences on how the files were understood."""


def write_cohort(path: str | Path, cohort: Cohort) -> None:
    data = cohort.data
    facts = {item.name: getattr(cohort, item.name) for item in fields(cohort)}
    facts["coding"] = cohort.coding.to_facts()
    facts["data"] = {
        "outcome": {name: _plain(value) for name, value in asdict(data.outcome).items()},
        "covariates": _plain(data.covariates),
        "groups": _plain(data.groups),
        "expression_floor": data.expression_floor,
    }
    write_matrix(path, data.expression, facts)


def read_cohort(path: str | Path) -> Cohort:
    expression, facts = read_matrix(path)
    stored = facts["data"]
    facts["data"] = Dataset(
        expression,
        Outcome(**{name: _array(value) for name, value in stored["outcome"].items()}),
        np.array(stored["covariates"], dtype=np.float64).reshape(-1, expression.shape[1]),
        _array(stored["groups"]),
        stored["expression_floor"],
    )
    facts["coding"] = Coding.from_facts(facts["coding"])
    for flow in ("sample_flow", "gene_flow"):
        facts[flow] = [Exclusion(*step) for step in facts[flow]]
    return Cohort(**facts)


def read_annotation(path: str | Path | None) -> dict[str, str]:
    """Each gene's symbol from the annotation stage's file, if the study has one."""
    if not path:
        return {}
    table, _ = read_table(path)
    return dict(zip(table["gene"], table["symbol"], strict=True))


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value


def _array(value: Any) -> Any:
    return np.array(value) if isinstance(value, list) else value
