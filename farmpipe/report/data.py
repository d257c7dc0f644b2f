"""The finished results that a report describes."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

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
from farmpipe.methods.compared.rows import Comparator
from farmpipe.methods.references import (
    BASELINE,
    CLINICAL,
    DEPTH,
    FACTORS_ONLY,
    RANDOM_GENES,
    RIVALS,
    TECHNICAL,
)
from farmpipe.methods.study_rows import StudyRows
from farmpipe.preprocess.screening import Screening, screen_cohorts
from farmpipe.report.blocks import Cell
from farmpipe.report.cells import estimate_cell
from farmpipe.report.charts import GREY, INK, PALETTE, Pen
from farmpipe.report.numbers import Estimate, decimals
from farmpipe.report.outcome_words import OutcomeWords, outcome_words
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

AnyResults = TypeVar("AnyResults", bound=Results[Any])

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
"""An error below this share of the median one sets no decimals, or every row would have many."""


@dataclass(frozen=True)
class ReportData:
    """A study's results, and what several sections derive from them. Methods go by their names."""

    cohort: Cohort
    study_rows: StudyRows
    clinical: Columns
    symbols: Mapping[str, str]
    factors: Results[FactorFacts]
    fits: Mapping[str, FitResults]
    evaluation: Results[EvaluationFacts]
    association: Results[AssociationFacts]
    gene_sets: Results[GeneSetFacts] | None
    evidence: Results[EvidenceFacts]
    validations: list[ValidationResults]
    validation_tables: list[Columns]
    """The clinical table of each validation cohort."""
    verdict: Verdict
    provenance: Provenance

    def without_sets(self) -> Self:
        """Keep the sets of a file, which may be thousands, in the table `ranking` alone."""
        sets = {method.name for method in self.study_rows.methods} - self.methods.keys()
        return replace(
            self,
            evaluation=_without(self.evaluation, sets),
            validations=[_without(cohort, sets) for cohort in self.validations],
        )

    @property
    def config(self) -> Config:
        return self.provenance.config

    @property
    def evaluations(self) -> list[EvaluationResults]:
        return [self.evaluation, *self.validations]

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
        """The rows that have predictions, by name. Of a file's sets, only a primary one counts."""
        return {
            m.name: m for m in self.study_rows.methods if not m.of_sets or m.name == self.primary
        }

    @cached_property
    def rows(self) -> dict[str, Row]:
        """Every row of the study's comparison, by name."""
        names = self.evaluation.facts["methods"]
        if self.validations or self.verdict.random_genes.held_out is not None:
            names = [*names, RANDOM_GENES]
        return {name: self._known_rows[name] for name in names if name in self._known_rows}

    @cached_property
    def _known_rows(self) -> dict[str, Row]:
        """A validation cohort may have a rival that the study lacks."""
        return {**self.methods, **RIVALS, RANDOM_GENES: self.study_rows.random}

    @property
    def selectors(self) -> list[str]:
        return [name for name, method in self.methods.items() if method.role is Role.SELECTOR]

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
    def given(self) -> Comparator | None:
        """The primary row, if it is an entry of `compare` and so selects no genes."""
        subject = self.methods[self.primary]
        return subject if isinstance(subject, Comparator) else None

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
        scale = self.cohort.time_scale
        return str(evaluation.facts.get("time_unit") or scale.unit or scale.name)

    def digits(self, metric: str) -> int:
        """Return how many decimals a metric is written with."""
        return self._error_digits if metric == "rmse" else _METRIC_DECIMALS

    @cached_property
    def _error_digits(self) -> int:
        """An error is in the outcome's unit, so its size sets its decimals."""
        measured = [self.evaluation] if self.is_evaluated else self.validations
        rows = [row for results in measured for row in records(results, "summary")]
        errors = [row["rmse"] for row in rows if np.isfinite(row.get("rmse", np.nan))]
        if not errors:
            return _METRIC_DECIMALS
        return decimals(max(min(errors), _SMALLEST_ERROR_SHARE * np.median(errors)))

    def metric_cell(self, row: Record, metric: str, suffix: str = "") -> Cell:
        """Return a row's value of a metric with its interval. `suffix` ends the column's name."""
        return estimate_cell(*estimate(row, metric + suffix), self.digits(metric))

    def metric_label(self, metric: str) -> str:
        label = METRICS[metric].label
        return label if metric == self.metric else label + self.words.other_metrics

    def mean_metric(self, method: str) -> float:
        """Return the deciding metric's mean over the splits."""
        return frame(self.evaluation, "summary", method=method)[self.metric].item()

    @property
    def is_evaluated(self) -> bool:
        """Whether the primary row was judged in the training cohorts."""
        return self.verdict.basis != "none"

    @property
    def is_fixed(self) -> bool:
        """Whether no outcome had a part in the primary score, so that all samples test it."""
        return self.verdict.basis == "all samples"

    @property
    def has_splits(self) -> bool:
        return self.evaluation.facts["splits"] > 0

    @property
    def is_supported(self) -> bool:
        """Whether there is a finding or, without splits, a validation cohort that confirms."""
        if self.is_evaluated:
            return self.verdict.finding
        return "confirmed" in self.verdict.validation.values()

    @property
    def leaves_cohorts_out(self) -> bool:
        """Whether the rows that are trained were judged in left-out cohorts."""
        return bool(self.evaluation.facts["left_out_metrics"])

    @property
    def held_out_metric(self) -> str:
        """The metric that judges trained rows. A fixed score's may differ: it has no errors."""
        facts = self.evaluation.facts
        return (facts["left_out_metrics"] or facts["metrics"])[0]

    @cached_property
    def deciding(self) -> dict[str, Record]:
        """Each model's performance in whole cohorts if there are several, or else on the splits."""
        rows = records(self.evaluation, "across_cohorts") or records(self.evaluation, "summary")
        return {row["method"]: row for row in rows}

    def label(self, method: str) -> str:
        return self._known_rows[method].label

    def model_label(self, method: str) -> str:
        """Name a row's predictions, which include any covariates."""
        if method == CLINICAL.name:
            return "Covariates alone"
        if not self.covariates or method == BASELINE.name:
            return self.label(method)
        return f"{'Factors' if method == FACTORS_ONLY else self.label(method)} + covariates"

    def score_label(self, method: str) -> str:
        """Name the part of a row's score that comes from its genes."""
        return self.label(method) + (", genes alone" if self.covariates else "")

    def sentence(self, method: str, cite: Callable[[str], str]) -> str:
        """Return a method's own account of what it did."""
        tables = self.fits[method].tables if method in self.fits else {}
        return self.rows[method].sentence(
            Account(self.outcome, bool(self.covariates), tables, cite)
        )

    def pen(self, method: str) -> Pen:
        """Return a method's look, which is the same in every figure. The primary is boldest."""
        if method in _REFERENCE_STROKES:
            return Pen(self.model_label(method), *_REFERENCE_STROKES[method], _LINE_WIDTH)
        colour = PALETTE[list(self.methods).index(method) % len(PALETTE)]
        width = _PRIMARY_LINE_WIDTH if method == self.primary else _LINE_WIDTH
        return Pen(self.model_label(method), colour, "-", width)

    def method_cell(self, method: str, label: str = "") -> Cell:
        """Name a row's predictions, unless another `label` is given."""
        pen = self.pen(method)
        return Cell(label or pen.label, colour=pen.colour, strong=method == self.primary)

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
        rows = frame(self.evaluation, "signature", method=method)
        return largest_first(rows, "coefficient").drop_duplicates("gene")

    @property
    def classes(self) -> list[str]:
        """The classes that each have their own score. Most outcomes have one score, and none."""
        return list(self.outcome.scored_classes)

    def class_pen(self, name: str) -> Pen:
        """Return a class's look, which is the same in every figure."""
        turn, place = divmod(self.classes.index(name), len(PALETTE))
        return Pen(name, PALETTE[place], _DASHES[turn % len(_DASHES)])

    def by_pen(self, method: str, rows: pd.DataFrame) -> dict[Pen, pd.DataFrame]:
        """Divide a method's rows into the series of a chart: one for each class, or just one."""
        if CLASS in rows:
            return {
                self.class_pen(str(name)): part for name, part in rows.groupby(CLASS, sort=False)
            }
        return {self.pen(method): rows} if len(rows) else {}

    def by_score(self, rows: pd.DataFrame, key: str, column: str) -> pd.DataFrame:
        """Return a table's `column` by its `key`, with a column for each score, and 0 for a gap."""
        if not self.classes:
            return rows.set_index(key)[[column]]
        wide = rows.pivot(index=key, columns=CLASS, values=column)
        return wide.reindex(index=rows[key].unique(), columns=self.classes).fillna(0.0)


def _without(results: AnyResults, methods: set[str]) -> AnyResults:
    tables = dict(results.tables)
    for name, table in results.tables.items():
        if "method" in table and name != "ranking":
            kept = np.array([method not in methods for method in table["method"]], dtype=bool)
            tables[name] = {column: np.asarray(values)[kept] for column, values in table.items()}
    return replace(results, tables=tables)


def frame(results: Results[Any], table: str, /, **match: Hashable) -> pd.DataFrame:
    """Return the rows of a table whose columns have the given values."""
    columns = {name: np.asarray(values) for name, values in results.columns(table).items()}
    for column, value in match.items():
        kept = columns[column] == value
        columns = {name: values[kept] for name, values in columns.items()}
    return pd.DataFrame(columns)


def records(results: Results[Any], table: str, /, **match: Hashable) -> Sequence[Record]:
    """Return the same rows as `frame`, each as a dictionary."""
    return frame(results, table, **match).to_dict("records")


def largest_first(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """Sort by a column's absolute value, keeping the order of ties."""
    return rows.sort_values(column, key=abs, ascending=False, kind="stable")


def estimate(row: Record, column: str) -> Estimate:
    """Return a value and its interval, which is `low` and `high` unless the row holds several."""
    prefix = f"{column}_" if f"{column}_low" in row else ""
    return row[column], row[f"{prefix}low"], row[f"{prefix}high"]
