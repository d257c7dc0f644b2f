"""The finished results that a report describes."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from farmpipe.config.provenance import Provenance
from farmpipe.config.root import Config
from farmpipe.core.arrays import Columns
from farmpipe.core.cohort import Cohort
from farmpipe.core.fits.classes import CLASS
from farmpipe.core.outcomes import Outcome
from farmpipe.evaluation.claims.verdict import Verdict
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.methods.base import Account, Method, Role, Row
from farmpipe.methods.references import (
    BASELINE,
    CLINICAL,
    DEPTH,
    FACTORS_ONLY,
    RANDOM_GENES,
    RIVALS,
    TECHNICAL,
    RandomGenes,
)
from farmpipe.methods.registry import methods_of
from farmpipe.preprocess.screening import Screening, screen_cohorts
from farmpipe.report.blocks import Cell
from farmpipe.report.numbers import decimals
from farmpipe.report.outcome_words import OutcomeWords, outcome_words
from farmpipe.report.plot import GREY, INK, PALETTE, Pen
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import (
    AssociationFacts,
    ComparisonFacts,
    EvaluationFacts,
    EvidenceFacts,
    FactorFacts,
    FitFacts,
    GeneSetFacts,
    ValidationFacts,
)

Record = Mapping[Hashable, Any]
"""One row of a data frame."""
FitResults = Results[FitFacts]
ValidationResults = Results[ValidationFacts]
EvaluationResults = Results[EvaluationFacts] | ValidationResults
"""The methods' performance, on the splits or in a validation cohort."""

_REFERENCE_STROKES = {
    BASELINE.name: ("#9aa3ab", ":"),
    CLINICAL.name: (INK, "--"),
    DEPTH.name: (INK, ":"),
    TECHNICAL.name: (INK, "-."),
    FACTORS_ONLY: (GREY, "-."),
    RANDOM_GENES: (GREY, "--"),
}
_LINE_WIDTH, _PRIMARY_LINE_WIDTH = 1.0, 1.9
_DASHES = ("-", "--", ":", "-.")
_METRIC_DECIMALS = 3
_SMALLEST_ERROR_SHARE = 0.01
"""Of the median error. A near-perfect method must not give every row a long tail of decimals."""


@dataclass(frozen=True)
class ReportData:
    """A study's results, and what several sections derive from them. Methods go by their names."""

    cohort: Cohort
    clinical: Columns
    symbols: Mapping[str, str]
    factors: Results[FactorFacts]
    fits: Mapping[str, FitResults]
    evaluation: Results[EvaluationFacts]
    association: Results[AssociationFacts]
    gene_sets: Results[GeneSetFacts] | None
    evidence: Results[EvidenceFacts]
    validations: list[ValidationResults]
    verdict: Verdict
    provenance: Provenance
    _frames: dict[Hashable, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)
    _held: dict[int, Results[Any]] = field(default_factory=dict, init=False, repr=False)

    def frame(self, results: Results[Any], table: str, /, **match: Hashable) -> pd.DataFrame:
        """Return the rows of one of this study's tables whose columns have the given values.

        The frame is cached, so callers must not change it.
        """
        self._held[id(results)] = results  # So that no other object can take its id.
        key = (id(results), table, *match.items())
        if key not in self._frames:
            frame = self.frame(results, table) if match else results.frame(table)
            for column, value in match.items():
                frame = frame[frame[column].to_numpy() == value]
            self._frames[key] = frame
        return self._frames[key]

    @property
    def config(self) -> Config:
        return self.provenance.config

    @property
    def outcome(self) -> Outcome:
        return self.cohort.data.outcome

    @cached_property
    def screening(self) -> Screening:
        """The genes that a fit on all samples analyses, and how it fills their gaps."""
        return screen_cohorts(self.cohort.data)[0]

    @property
    def faulty_arrays(self) -> list[str]:
        """The samples that `factors.robust` set aside."""
        sound = set(self.factors.facts["samples"])
        return [name for i, name in enumerate(self.cohort.samples) if i not in sound]

    @cached_property
    def words(self) -> OutcomeWords:
        return outcome_words(self.cohort, self.horizon)

    @cached_property
    def methods(self) -> dict[str, Method]:
        """The rows that have predictions and a fit, by name."""
        return {method.name: method for method in methods_of(self.config)}

    @cached_property
    def rows(self) -> dict[str, Row]:
        """Every row of the study's comparison, by name."""
        names = self.evaluation.facts["methods"]
        if self.validations:
            names = [*names, RANDOM_GENES]
        return {name: self._known_rows[name] for name in names}

    @cached_property
    def _known_rows(self) -> dict[str, Row]:
        """A validation cohort may have a rival that the study lacks."""
        return {**self.methods, **RIVALS, RANDOM_GENES: RandomGenes.of(self.config)}

    @property
    def selectors(self) -> list[str]:
        return [name for name, method in self.methods.items() if method.role is Role.SELECTOR]

    @property
    def references(self) -> list[str]:
        return [name for name, row in self.rows.items() if row.role is Role.REFERENCE]

    @property
    def covariates(self) -> list[str]:
        return [covariate.column for covariate in self.cohort.coding.covariates]

    @property
    def reference(self) -> str:
        """The row that a signature has to beat."""
        return CLINICAL.name if self.covariates else BASELINE.name

    @property
    def metric(self) -> str:
        """The first metric of the splits. With one cohort, it decides the verdict."""
        return self.outcome.metrics[0]

    @property
    def primary(self) -> str:
        """The method that the page answers with."""
        return self.verdict.primary

    @property
    def horizon(self) -> str:
        """The horizon, if there is one: as in `5 years`, or `os = 5` where no unit is stated."""
        horizon, scale = self.outcome.horizon, self.cohort.time_scale
        if not horizon:
            return ""
        return scale.duration(horizon) if scale.unit else f"{scale.name} = {horizon:,.10g}"

    def horizon_of(self, facts: ComparisonFacts) -> str:
        """Name a cohort's horizon. A validation cohort may keep time in another unit."""
        horizon = facts["horizon"]
        if horizon in (None, self.evaluation.facts["horizon"]):
            return self.horizon
        return f"time {horizon:,.10g} in this cohort's unit"

    def time_unit(self, evaluation: EvaluationResults) -> str:
        """Return the unit of a cohort's follow-up, or its column's name where none is stated."""
        units = {id(cohort): cohort.facts["time_unit"] for cohort in self.validations}
        return units.get(id(evaluation), self.cohort.time_scale.unit or self.cohort.time_scale.name)

    def digits(self, metric: str) -> int:
        """Return a metric's decimals. An error is in the outcome's unit, so its size sets them."""
        if metric != "rmse":
            return _METRIC_DECIMALS
        measured = [self.evaluation] if self.is_evaluated else self.validations
        summaries = [self.frame(results, "summary") for results in measured]
        errors = np.array([e for own in summaries if metric in own for e in own[metric].dropna()])
        if not len(errors):
            return _METRIC_DECIMALS
        return decimals(max(errors.min(), _SMALLEST_ERROR_SHARE * np.median(errors)))

    def metric_label(self, metric: str) -> str:
        label = METRICS[metric].label
        return label if metric == self.metric else label + self.words.other_metrics

    def mean_metric(self, method: str) -> float:
        """Return the deciding metric's mean over the splits."""
        return self.frame(self.evaluation, "summary", method=method)[self.metric].item()

    @property
    def is_evaluated(self) -> bool:
        """Whether any training sample was held out. If not, no figure of performance is theirs."""
        return self.verdict.basis != "none"

    @property
    def is_supported(self) -> bool:
        """Whether there is a finding or, without splits, a validation cohort that confirms."""
        if self.is_evaluated:
            return self.verdict.finding
        return "confirmed" in self.verdict.validation.values()

    @property
    def leaves_cohorts_out(self) -> bool:
        return self.verdict.basis == "left-out cohorts"

    def deciding(self, **match: Hashable) -> pd.DataFrame:
        """Return the methods' performance on the samples that decide the finding."""
        table = "across_cohorts" if self.leaves_cohorts_out else "summary"
        return self.frame(self.evaluation, table, **match)

    def label(self, method: str) -> str:
        return self._known_rows[method].label

    def sentence(self, method: str, cite: Callable[[str], str]) -> str:
        """Return a method's own account of what it did."""
        tables = self.fits[method].tables if method in self.methods else {}
        return self.rows[method].sentence(
            Account(self.outcome, bool(self.covariates), tables, cite)
        )

    def pen(self, method: str) -> Pen:
        """Return a method's look, which is the same in every figure. The primary is boldest."""
        if method in _REFERENCE_STROKES:
            return Pen(self.label(method), *_REFERENCE_STROKES[method], _LINE_WIDTH)
        colour = PALETTE[list(self.methods).index(method) % len(PALETTE)]
        width = _PRIMARY_LINE_WIDTH if method == self.primary else _LINE_WIDTH
        return Pen(self.label(method), colour, "-", width)

    def method_cell(self, method: str) -> Cell:
        pen = self.pen(method)
        return Cell(pen.label, colour=pen.colour, strong=method == self.primary)

    def gene_names(self, genes: Iterable[str]) -> dict[str, str]:
        """Return each gene's symbol, with its id too where two of these genes share the symbol."""
        names = {gene: self.symbols.get(gene, gene) for gene in genes}
        uses = Counter(names.values())
        return {
            gene: f"{name} ({gene})" if uses[name] > 1 else name for gene, name in names.items()
        }

    def gene_cell(self, gene: str) -> Cell:
        name = self.symbols.get(gene, gene)
        return Cell(name, detail="" if name == gene else gene, values={"": name, "id": gene})

    @cached_property
    def set_numbers(self) -> dict[str, int]:
        """The number of the reported credible set that a gene is in, for the genes in one."""
        return self.verdict.set_numbers()

    def signature(self, method: str) -> pd.DataFrame:
        """Return the genes selected on all samples, each with its largest coefficient, in order."""
        rows = self.frame(self.evaluation, "signature", method=method)
        return largest_first(rows, "coefficient").drop_duplicates("gene")

    @property
    def classes(self) -> list[str]:
        """Those of a multiclass outcome, each of which has its own score. Otherwise none."""
        return self.cohort.classes if self.outcome.kind == "multiclass" else []

    def class_pen(self, name: str) -> Pen:
        """Return a class's look, which is the same in every figure."""
        turn, place = divmod(self.classes.index(name), len(PALETTE))
        return Pen(name, PALETTE[place], _DASHES[turn % len(_DASHES)])

    def by_score(self, frame: pd.DataFrame, key: str, column: str) -> pd.DataFrame:
        """Return a table's `column` by its `key`, with a column for each score, and 0 for a gap."""
        if not self.classes:
            return frame.set_index(key)[[column]]
        wide = frame.pivot(index=key, columns=CLASS, values=column)
        return wide.reindex(index=frame[key].unique(), columns=self.classes).fillna(0.0)


def largest_first(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    """Sort by a column's absolute value, keeping the order of ties."""
    return frame.sort_values(column, key=abs, ascending=False, kind="stable")


def estimate(row: Record, column: str) -> tuple[float, float, float]:
    """Return a value and its interval, which is `low` and `high` unless the row holds several."""
    prefix = f"{column}_" if f"{column}_low" in row else ""
    return row[column], row[f"{prefix}low"], row[f"{prefix}high"]
