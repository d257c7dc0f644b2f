"""The results of the training cohort: its tables, and what a reader must be told of them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from farmpipe.cohorts.audit.hurdles import hurdle_names, hurdle_warnings, hurdles_of
from farmpipe.core.cohort import Cohort
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.evaluation.cutoffs import cutoff_warnings
from farmpipe.evaluation.judge.held_out import HeldOut
from farmpipe.evaluation.judge.judgement import gains_alone, judge
from farmpipe.evaluation.judge.ratios import Subgroups
from farmpipe.evaluation.judge.validation_size import validation_sizes
from farmpipe.evaluation.origins.by_cohort import ByCohort
from farmpipe.evaluation.origins.split_summary import SplitSummary
from farmpipe.evaluation.tables.calls import missed_target
from farmpipe.evaluation.tables.effects import tie_warnings
from farmpipe.evaluation.tables.fixed_rows import fixed_summary, with_fixed_rows
from farmpipe.evaluation.tables.prediction_tables import (
    cohort_risk_groups,
    prediction_notes,
    prediction_tables,
)
from farmpipe.evaluation.tables.selection import signature_tables
from farmpipe.evaluation.testability import (
    batch_obstacle,
    batch_warnings,
    left_out_warnings,
    study_obstacle,
)
from farmpipe.methods.references import RANDOM_GENES, RANDOM_LABEL
from farmpipe.methods.study_rows import StudyRows
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import EVALUATION, EvaluationFacts, SchemeDescription

TRAINING = "training"
"""What the tables call the only training cohort."""

_REVERSED = (
    "Its score runs against its stated direction in these samples. That direction was kept, so it "
    "does no better than chance. If it was made for the opposite class, or a high score means a "
    "good outcome, give it the other direction."
)
_NEEDS_SPLITS = (
    "Whether the score adds to the covariates takes held-out fits, and evaluation.splits is 0."
)
_NO_SPLITS: SchemeDescription = {
    "summary": "fitted without evaluation",
    "procedure": "The models were fitted to all samples, and their performance was not estimated "
    "in the training data.",
    "intervals": "",
    "source": "",
}


class Origins(NamedTuple):
    """The scores of the training samples. A study may lack any kind."""

    splits: SplitSummary | None = None
    left_out: ByCohort | None = None
    fixed: ByCohort | None = None


class Evaluation:
    """Gathers the evaluation file. `rows` has the usable genes alone."""

    def __init__(
        self,
        cohort: Cohort,
        rows: StudyRows,
        models: Mapping[str, FrozenModel],
        origins: Origins,
        seed: int,
    ) -> None:
        self._cohort, self._rows, self._models = cohort, rows, models
        self._origins, self._seed = origins, seed
        self._obstacle = study_obstacle(cohort) if origins.left_out else batch_obstacle(cohort)
        if rows.subject in rows.fixed and len(cohort.data.covariates) and not origins.splits:
            self._obstacle = self._obstacle or _NEEDS_SPLITS
        self._fixed = origins.fixed.held_out(self._obstacle) if origins.fixed else None
        self._tables: dict[str, pd.DataFrame] = {}
        self._facts = self._plain_facts()

    def results(
        self, first: int, symbols: Mapping[str, str], subgroups: Subgroups | None = None
    ) -> Results[EvaluationFacts]:
        """Return the file's content. `first` is the size that the summary's small models have."""
        splits, left_out, fixed = self._origins
        deciding = on_splits = self._fixed
        if splits:
            self._describe_splits(splits, first, symbols)
            deciding = on_splits = replace(splits.held_out(self._obstacle), fixed=self._fixed)
        else:
            self._describe_models(symbols)
        if left_out:
            self._describe_cohorts(left_out)
            deciding = replace(left_out.held_out(self._obstacle), fixed=self._fixed)
        elif fixed and self._cohort.cohort_names and not len(self._cohort.data.covariates):
            self._tables |= fixed.tables()
        if deciding and on_splits:
            self._judge(deciding, on_splits, subgroups)
        self._facts["warnings"] += self._closing_warnings()
        return EVALUATION.results(self._tables, self._facts)

    def _describe_splits(
        self, splits: SplitSummary, first: int, symbols: Mapping[str, str]
    ) -> None:
        self._tables |= splits.tables(self._models, self._rows, first, symbols)
        if self._fixed and not len(self._cohort.data.covariates):
            fixed = fixed_summary(self._fixed, self._rows)
            self._tables["summary"] = with_fixed_rows(self._tables["summary"], fixed, self._rows)
        labels = self._labels() | splits.labels | {RANDOM_GENES: RANDOM_LABEL}
        methods = list(self._tables["summary"]["method"])
        self._facts |= {
            "methods": methods,
            "labels": [labels[name] for name in methods],
            "notes": self._facts["notes"] + splits.notes(),
            "scheme": splits.scheme.description(),
            "splits": len(splits.scheme.splits),
            "n_test": splits.mean_test_size,
            "first": first,
        }

    def _describe_models(self, symbols: Mapping[str, str]) -> None:
        sizes = {row.name: len(row.measured) for row in self._rows.fixed}
        rows = {name: {"size": size, "genes_to_measure": size} for name, size in sizes.items()}
        rows |= {name: model.sizes for name, model in self._models.items()}
        self._tables["frozen"] = pd.DataFrame({"method": name} | rows[name] for name in rows)
        self._tables |= signature_tables(self._rows, self._models, self._cohort, symbols)

    def _describe_cohorts(self, left_out: ByCohort) -> None:
        tables, fixed = left_out.tables(), self._origins.fixed
        if fixed and not len(self._cohort.data.covariates):
            for name, table in fixed.tables().items():
                keys = [key for key in ("method", "cohort") if key in table]
                tables[name] = with_fixed_rows(tables[name], table, self._rows, keys)
        self._tables |= tables
        self._facts["left_out_metrics"] = list(self._cohort.data.outcome.ranking_metrics)
        if self._rows.subject not in self._rows.fixed:
            self._facts["warnings"] += left_out_warnings(self._cohort)
            self._facts["warnings"] += left_out.warnings(self._rows.primary)

    def _judge(self, deciding: HeldOut, on_splits: HeldOut, subgroups: Subgroups | None) -> None:
        rows, primary, tables = self._rows, self._rows.primary, self._tables
        judgement = judge(deciding, rows, TRAINING, subgroups)
        tables |= judgement.tables | prediction_tables(on_splits, rows)
        for name, table in cohort_risk_groups(deciding, primary).items():
            tables[name] = pd.concat([tables.get(name), table], ignore_index=True)
        if deciding is not on_splits:
            tables["cohort_verdicts"] = tables["verdicts"]
            tables |= gains_alone(replace(on_splits, obstacle="", fixed=None), rows)
        self._facts["notes"] += prediction_notes(tables)
        self._facts["warnings"] += [f"{name}: {_REVERSED}" for name in judgement.reversed_rows]
        if deciding.has(primary) or self._origins.splits:
            origin, verdicts = deciding.of(primary), judgement.tables["verdicts"]
            self._facts |= {
                "basis": origin.basis,
                "metric": origin.comparison.metrics[0],
                "estimate": list(
                    origin.comparison.summarise(primary)[origin.comparison.metrics[0]]
                ),
                "obstacle": self._obstacle,
                "p": None if self._obstacle else self._p_value(judgement.tables),
                "random_share": judgement.random_share,
                "validation_sizes": validation_sizes(deciding, verdicts, primary, self._seed),
            }

    def _p_value(self, tables: Mapping[str, pd.DataFrame]) -> float:
        """The best of many signatures has been corrected for their number already."""
        p_values = list(tables["verdicts"]["hurdle_p"].dropna())
        if self._rows.needs_q:
            p_values.append(
                tables["ranking"].set_index("method")["q"].fillna(1)[self._rows.primary]
            )
        return float(max(p_values, default=1.0))

    def _closing_warnings(self) -> list[str]:
        data, primary = self._cohort.data, self._rows.primary
        cutoff = self._models[primary].model.cutoff if primary in self._models else None
        warnings = cutoff_warnings(cutoff, data)
        if self._facts["basis"] == "none":
            return [*filter(None, [self._obstacle]), *warnings]
        if "summary" in self._tables:
            warnings += missed_target(cutoff, self._tables["summary"], primary)
        return [*warnings, *hurdle_warnings(data), *tie_warnings(data)]

    def _labels(self) -> dict[str, str]:
        return {method.name: method.label for method in self._rows.methods}

    def _plain_facts(self) -> EvaluationFacts:
        """Return the facts of a study in which no sample is judged."""
        cohort, outcome, labels = self._cohort, self._cohort.data.outcome, self._labels()
        return {
            "methods": list(labels),
            "labels": list(labels.values()),
            "primary": self._rows.primary,
            "needs_q": self._rows.needs_q,
            "is_best_of_sets": self._rows.is_chosen,
            "metrics": list(outcome.metrics),
            "horizon": outcome.horizon,
            "has_batches": outcome.batches is not None,
            "weighted": outcome.is_censored,
            "notes": list(self._rows.notes),
            "warnings": cohort.warnings + batch_warnings(cohort),
            "simulated": cohort.simulated,
            "scheme": _NO_SPLITS,
            "splits": 0,
            "n_test": 0,
            "first": 0,
            "left_out_metrics": [],
            "basis": "none",
            "metric": outcome.metrics[0],
            "estimate": [],
            "obstacle": "",
            "p": None,
            "samples": len(cohort.data),
            "hurdles": hurdle_names(hurdles_of(cohort.data)),
            "random_share": None,
            "validation_sizes": [],
        }
