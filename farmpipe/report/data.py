"""The finished results that a report describes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from farmpipe.core.arrays import Columns
from farmpipe.core.cohort import Cohort
from farmpipe.evaluation import claims
from farmpipe.evaluation.metrics import LABELS
from farmpipe.methods.registry import METHODS, REFERENCES
from farmpipe.report.blocks import Cell
from farmpipe.report.cells import decimals
from farmpipe.report.plot import GREY, INK, PALETTE, Pen
from farmpipe.storage.parquet import Facts

Record = dict[str, Any]

_REFERENCE_PENS = {
    "baseline": ("#9aa3ab", ":"),
    "clinical": (INK, "--"),
    "factors_only": (GREY, "-."),
}


@dataclass(frozen=True)
class Stored:
    """The named tables and the facts of one file. A table that it lacks reads as empty."""

    tables: Mapping[str, Columns]
    facts: Facts

    def columns(self, table: str, /, **match: Any) -> Columns:
        """The rows whose columns have these values; nothing at all if there are none."""
        columns = self.tables.get(table)
        if not columns:
            return {}
        keep = np.ones(len(next(iter(columns.values()))), dtype=bool)
        for column, value in match.items():
            keep &= columns[column] == value
        return {name: values[keep] for name, values in columns.items()} if keep.any() else {}

    def records(self, table: str, /, **match: Any) -> list[Record]:
        columns = self.columns(table, **match)
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def record(self, table: str, /, **match: Any) -> Record:
        return next(iter(self.records(table, **match)), {})


@dataclass(frozen=True)
class ReportData:
    cohort: Cohort
    clinical: Columns
    symbols: Mapping[str, str]
    factors: Stored
    fits: Mapping[str, Stored]
    evaluation: Stored
    association: Stored
    validations: list[Stored]
    provenance: Mapping[str, Any]

    @property
    def settings(self) -> Mapping[str, Any]:
        """The whole config."""
        return self.provenance["config"]

    @property
    def kind(self) -> str:
        return self.cohort.data.outcome.kind

    @property
    def methods(self) -> list[str]:
        """Every row of the comparison."""
        return self.evaluation.facts["methods"]

    @property
    def selectors(self) -> list[str]:
        return [method for method in self.methods if method not in REFERENCES]

    @property
    def covariates(self) -> list[str]:
        return [covariate.column for covariate in self.cohort.coding.covariates]

    @property
    def classes(self) -> list[str]:
        """What 0 and 1 stand for. A code such as 1 or true gets its column's name."""
        if self.kind == "survival":
            return ["Censored", "Event"]
        codes = ("true", "false", "yes", "no")
        return [
            f"{self.cohort.outcome_name} = " * (text.isdecimal() or text.lower() in codes) + text
            for text in self.cohort.classes
        ]

    @property
    def reference(self) -> str:
        """The row that a signature has to beat."""
        return "clinical" if self.covariates else "baseline"

    @property
    def metric(self) -> str:
        """The one that decides the verdict."""
        return self.evaluation.facts["metric"]

    @cached_property
    def leader(self) -> str:
        """The best selector among those that support the strongest claim."""
        return (self.supported or self.winners or [self.evaluation.facts["best"]])[0]

    @property
    def supported(self) -> list[str]:
        """The selectors that beat the baseline and, if there are any, the covariates alone."""
        return claims.supported(self.evaluation.tables["verdicts"])

    @property
    def winners(self) -> list[str]:
        """The selectors that beat the baseline, best first."""
        return claims.winners(self.evaluation.tables["verdicts"])

    @property
    def horizon(self) -> str:
        """Such as `years = 5`: the unit is known only through the column's name."""
        horizon = self.cohort.data.outcome.horizon or self.settings["outcome"]["horizon"]
        return f"{self.cohort.time_name} = {horizon:,.10g}" if horizon else ""

    def horizon_of(self, evaluation: Stored) -> str:
        """A validation cohort may keep time in another column and unit."""
        horizon = evaluation.facts["horizon"]
        if horizon in (None, self.evaluation.facts["horizon"]):
            return self.horizon
        return f"time {horizon:,.10g} in this cohort's unit"

    def digits(self, metric: str) -> int:
        """An error is in the outcome's unit, so its decimals follow its size."""
        if metric != "rmse":
            return 3
        errors = self.evaluation.columns("summary")["rmse"]
        return decimals(max(errors.min(), np.median(errors) / 100))

    def metric_label(self, metric: str) -> str:
        at_horizon = self.kind == "survival" and metric != self.metric
        return LABELS[metric] + (" at the horizon" if at_horizon else "")

    def pen(self, method: str) -> Pen:
        """A method looks the same in every figure, and the leader is drawn boldest."""
        if method in REFERENCES:
            return Pen(label(method), *_REFERENCE_PENS[method], 1.0)
        colour = PALETTE[self.selectors.index(method) % len(PALETTE)]
        return Pen(label(method), colour, "-", 1.9 if method == self.leader else 1.0)

    def method_cell(self, method: str) -> Cell:
        return Cell(label(method), colour=self.pen(method).colour, strong=method == self.leader)

    def gene_names(self, genes: Iterable[str]) -> dict[str, str]:
        """Each gene's symbol, with its id too where two of these genes share the symbol."""
        names = {gene: self.symbols.get(gene, gene) for gene in genes}
        uses = Counter(names.values())
        return {
            gene: f"{name} ({gene})" if uses[name] > 1 else name for gene, name in names.items()
        }

    def gene_cell(self, gene: str) -> Cell:
        name = self.symbols.get(gene, gene)
        return Cell(name, detail="" if name == gene else gene)

    def signature(self, method: str) -> list[Record]:
        """The genes selected on all samples, largest coefficient first."""
        genes = self.evaluation.records("signature", method=method)
        return sorted(genes, key=lambda row: -abs(row["coefficient"]))


def label(method: str) -> str:
    return METHODS[method].label


def estimate(row: Record, column: str) -> tuple[float, float, float]:
    """A value with its interval, which is in `low` and `high` unless the row holds several."""
    prefix = f"{column}_" if f"{column}_low" in row else ""
    return row[column], row[f"{prefix}low"], row[f"{prefix}high"]
