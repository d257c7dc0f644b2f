"""All that an independent cohort says about a study's frozen models."""

from dataclasses import replace

import pandas as pd

from farmpipe.cohorts.audit.hurdles import hurdle_names, hurdle_warnings, hurdles_of
from farmpipe.core.arrays import Floats
from farmpipe.core.assumptions import stored_notes
from farmpipe.core.text import joined, listing
from farmpipe.evaluation.judge.judgement import judge
from farmpipe.evaluation.measures.comparison import Comparison
from farmpipe.evaluation.measures.intervals import metric_columns
from farmpipe.evaluation.measures.predictions import stacked
from farmpipe.evaluation.measures.resampling import Bootstrap
from farmpipe.evaluation.origins.applied_rows import AppliedRows
from farmpipe.evaluation.origins.by_cohort import ByCohort
from farmpipe.evaluation.tables.calls import missed_target, validation_calls
from farmpipe.evaluation.tables.effects import tie_warnings
from farmpipe.evaluation.tables.fixed_rows import fixed_summary, with_fixed_rows
from farmpipe.evaluation.tables.misstated import misstatement_table
from farmpipe.evaluation.tables.prediction_tables import prediction_notes, prediction_tables
from farmpipe.evaluation.tables.shift import factor_shift, shared_genes, shift
from farmpipe.evaluation.testability import too_few_to_tell
from farmpipe.methods.references import BASELINE, CLINICAL, RANDOM_GENES
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import VALIDATION, ValidationFacts


class Validation:
    def __init__(self, applied: AppliedRows, fixed: ByCohort | None = None) -> None:
        self._applied, self._cohort = applied, applied.cohort
        self._fixed = fixed.held_out() if fixed else None
        self._without_fits: set[str] = set()
        """The rows that need no model of training: fixed scores, unless there are covariates."""
        if self._fixed and not len(self._cohort.data.covariates):
            self._without_fits = set(self._fixed.predictions) - {BASELINE.name}

    def evaluate(
        self,
        name: str,
        factor_scores: Floats,
        scored: list[int],
        seed: int,
    ) -> Results[ValidationFacts]:
        """Return the validation file's content.

        `factor_scores` are those of the training samples at the positions `scored`.
        """
        data, primary = self._cohort.data, self._applied.primary
        outcome, bootstrap = data.outcome, Bootstrap(data.group_codes(), seed)
        held_out = replace(self._applied.held_out(bootstrap, seed), fixed=self._fixed)
        rows, comparison = self._applied.rows, held_out.comparison
        judgement = judge(held_out, rows, name)
        old, new = self._applied.training.data.expression, data.expression
        shared = shared_genes(old, new)
        tables = {
            "summary": self._summary(comparison, bootstrap),
            "predictions": self._applied.prediction_table(),
            **judgement.tables,
            "gene_shift": self._gene_shifts(),
            **prediction_tables(held_out, rows, self._applied.ranked),
        }
        has_level = primary in self._applied.predictions and primary not in self._applied.ranked
        if has_level and not rows.subject.only_ranks:
            tables["misstated"] = misstatement_table(
                self._applied.predictions[primary], self._cohort
            )
        if len(factor_scores) and len(shared):
            tables["factor_shift"] = factor_shift(
                old[shared][:, scored], new[shared], factor_scores
            )
        frozen = self._applied.models.get(primary)
        cutoff = frozen.model.cutoff if frozen and primary in self._applied.scores else None
        facts: ValidationFacts = {
            "methods": list(tables["summary"]["method"][tables["summary"]["reason"] == ""]),
            "primary": primary,
            "metrics": self._applied.metrics,
            "horizon": outcome.horizon,
            "has_batches": outcome.batches is not None,
            "weighted": outcome.is_censored,
            "notes": self._applied.notes() + prediction_notes(tables),
            "warnings": [
                *self._cohort.warnings,
                *self._left_out(primary),
                *self._ranking_warnings(primary),
                *missed_target(cutoff, tables["summary"], primary),
                *hurdle_warnings(data),
                *tie_warnings(data),
            ],
            "hurdles": hurdle_names(hurdles_of(data)),
            "random_share": judgement.random_share,
            "name": name,
            "samples": len(outcome),
            "events": outcome.events(),
            "time_unit": self._cohort.time_scale.unit or self._cohort.time_scale.name,
            "relative": self._applied.standardize == "cohort",
            "obstacle": self._obstacle(primary),
            "median_shift": float(shift(old[shared], new[shared])["shift"].abs().median()),
            "notes_on_reading": stored_notes(self._cohort.notes),
            "sample_flow": list(self._cohort.sample_flow),
        }
        return VALIDATION.results(tables, facts)

    def _summary(self, comparison: Comparison, bootstrap: Bootstrap) -> pd.DataFrame:
        """Return a row for each method. One that is unavailable has a reason, and no metrics."""
        rows = []
        for method in self._applied.labels:
            row: dict[str, object] = {"method": method, **self._applied.sizes.get(method, {})}
            if method in comparison.values:
                row |= metric_columns(comparison.summarise(method))
            has_level = method in self._applied.scores and method not in self._applied.ranked
            if has_level and (cutoff := self._applied.models[method].model.cutoff):
                groups = self._cohort.data.group_codes()
                row |= validation_calls(
                    cutoff, self._applied.predictions[method], groups, bootstrap
                )
            rows.append(row)
        table, study_rows = pd.DataFrame(rows), self._applied.rows
        if self._fixed and self._without_fits:
            table = with_fixed_rows(table, fixed_summary(self._fixed, study_rows), study_rows)
        return table.assign(reason=[self._unavailable.get(name, "") for name in table["method"]])

    @property
    def _unavailable(self) -> dict[str, str]:
        """Why each row that has no result lacks it."""
        reasons = self._applied.unavailable
        return {name: reasons[name] for name in reasons if name not in self._without_fits}

    def _left_out(self, primary: str) -> list[str]:
        """Warn of the methods without a result. The verdict has the primary one's reason."""
        others = [
            self._applied.labels[name]
            for name in self._unavailable
            if name not in (primary, RANDOM_GENES)
        ]
        if not others:
            return []
        names = (
            listing(others)
            if any(m.of_sets for m in self._applied.rows.methods)
            else joined(others)
        )
        return [f"There is no result for {names}. Its summary.tsv says why."]

    def _ranking_warnings(self, primary: str) -> list[str]:
        """Say that the primary method only ranks, unless its model does so in any cohort."""
        scores = self._applied.scores.get(primary)
        if scores and scores.ranks_only and not self._applied.is_pooled:
            return [scores.ranks_only]
        return []

    def _obstacle(self, primary: str) -> str:
        """Say why this cohort cannot test the primary method, if it cannot."""
        for needed in primary, CLINICAL.name:
            if reason := self._unavailable.get(needed):
                return f"{self._applied.labels[needed]} cannot be applied. {reason}"
        return too_few_to_tell(self._cohort.data)

    def _gene_shifts(self) -> pd.DataFrame:
        old, new = self._applied.training.data.expression, self._cohort.data.expression
        parts = {}
        for method in self._applied.scores:
            if genes := self._applied.models[method].selected_genes:
                rows = [self._applied.gene_rows[gene] for gene in genes]
                parts[method] = shift(old[rows], new[rows]).assign(gene=genes)
        return stacked("method", parts)
