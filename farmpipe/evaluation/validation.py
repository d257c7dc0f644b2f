"""All that an independent cohort says about a study's frozen models."""

from collections.abc import Mapping

import numpy as np

from farmpipe.core.arrays import Columns, Floats
from farmpipe.core.cohort import Cohort
from farmpipe.core.errors import InputError
from farmpipe.deploy.model_file import FrozenModel
from farmpipe.deploy.scoring import Scores, Standardize, score_new_samples, score_table
from farmpipe.evaluation.comparison import Comparison
from farmpipe.evaluation.effects import EFFECTS
from farmpipe.evaluation.intervals import Bootstrap, bootstrap_counts
from farmpipe.evaluation.metrics import measure, truth_of
from farmpipe.evaluation.prediction_tables import diagnostic_notes, diagnostics
from farmpipe.evaluation.predictions import Predictions, prediction_rows
from farmpipe.evaluation.shift import factor_shift, shared_genes, shift
from farmpipe.evaluation.splits import group_codes
from farmpipe.evaluation.tables import concatenate, from_rows, stack
from farmpipe.methods.registry import METHODS, REFERENCES
from farmpipe.storage.parquet import Facts

_FEW = 20


class Validation:
    def __init__(
        self, cohort: Cohort, models: Mapping[str, FrozenModel], standardize: Standardize
    ) -> None:
        """`cohort` has the training genes as rows, and the training cohort's coding."""
        self._cohort, self._standardize = cohort, standardize
        self._outcome = outcome = cohort.data.outcome
        self._rows = {gene: row for row, gene in enumerate(cohort.genes)}
        # Censoring is a trait of each cohort's follow-up, and here it only weights the metrics.
        self._truth = truth_of(outcome, training=outcome)
        self._scores: dict[str, Scores] = {}
        self._predictions: dict[str, Predictions] = {}
        self._left_out = []
        for method, frozen in models.items():
            try:
                self._apply(frozen)
            except InputError as error:
                # A user can drop a method whose genes were not measured, but not a reference row.
                if method not in REFERENCES:
                    raise
                self._left_out.append(f"{METHODS[method].label} is left out. {error}")
        self._models = {method: models[method] for method in self._scores}

    def _apply(self, frozen: FrozenModel) -> None:
        data, samples = self._cohort.data, self._cohort.samples
        expression = data.expression[[self._rows[gene] for gene in frozen.genes_to_read]]
        covariates = data.covariates[: len(frozen.coding.terms)]
        scores = score_new_samples(frozen, expression, covariates, samples, self._standardize)
        rows = prediction_rows(
            frozen.model, scores.score, covariates, self._truth, np.arange(len(samples))
        )
        self._scores[frozen.method], self._predictions[frozen.method] = scores, Predictions(**rows)

    def evaluate(self, seed: int) -> tuple[dict[str, Columns], Facts]:
        outcome = self._outcome
        counts = bootstrap_counts(group_codes(self._cohort.data), seed)
        blocks = np.array_split(counts, 1 + counts.size // 2**21)
        values = {
            method: concatenate(
                measure(self._truth, own.score, own.predicted, block) for block in blocks
            )
            for method, own in self._predictions.items()
        }
        comparison = Comparison(outcome.kind, values, Bootstrap(), self._rarest())
        verdicts, verdict = comparison.verdicts()
        summary = [
            {"method": method} | frozen.sizes | comparison.summarise(values[method])
            for method, frozen in self._models.items()
        ]
        tables = {
            "summary": from_rows(summary),
            "differences": comparison.differences(),
            "verdicts": verdicts,
            **diagnostics(self._predictions, self._cohort, inflation=1.0),
        }
        facts = {
            "kind": outcome.kind,
            "methods": list(self._models),
            "samples": len(outcome),
            "events": None if outcome.kind == "continuous" else int(outcome.value.sum()),
            "horizon": outcome.horizon,
            "weighted": outcome.time is not None,
            "relative": self._standardize == "cohort",
            "effect": EFFECTS[outcome.kind],
            "notes": self._notes() + diagnostic_notes(tables),
        }
        return tables, facts | verdict

    def shifts(self, training: Cohort, factor_scores: Floats) -> tuple[dict[str, Columns], float]:
        """The shifts of selected genes and of factors, and the median |shift| of any gene."""
        old, new = training.data.expression, self._cohort.data.expression
        by_method = {}
        for method, frozen in self._models.items():
            if genes := [frozen.genes[position] for position in frozen.selected]:
                rows = [self._rows[gene] for gene in genes]
                by_method[method] = {"gene": genes} | shift(old[rows], new[rows])
        tables = {"gene_shift": stack("method", by_method)} if by_method else {}
        shared = shared_genes(old, new)
        if len(factor_scores):
            tables["factor_shift"] = factor_shift(old[shared], new[shared], factor_scores)
        return tables, float(np.median(abs(shift(old[shared], new[shared])["shift"])))

    def prediction_table(self) -> Columns:
        """What `farmpipe predict` gives for each model, beside the outcome."""
        known = {"observed": self._outcome.value}
        if self._outcome.time is not None:
            known["time"] = self._outcome.time
        samples, standardize = self._cohort.samples, self._standardize
        parts = {
            method: score_table(self._models[method].model, samples, scores, standardize) | known
            for method, scores in self._scores.items()
        }
        return stack("method", parts)

    def _rarest(self) -> int:
        """How many groups have the rarer class, or an event, or any value at all."""
        groups, value = group_codes(self._cohort.data), self._outcome.value
        needed = {"binary": (0, 1), "survival": (1,), "continuous": (value,)}[self._outcome.kind]
        return min(len(np.unique(groups[value == level])) for level in needed)

    def _notes(self) -> list[str]:
        notes = [note for scores in self._scores.values() for note in scores.notes]
        notes += self._left_out
        trained, horizon = self._models["baseline"].horizon, self._outcome.horizon
        if trained and horizon and trained != horizon:
            notes.append(
                f"The models predict risk by time {trained:g}, and this cohort is judged at time "
                f"{horizon:g}. Calibration holds only if these are one time in two units."
            )
        if (rarest := self._rarest()) < _FEW:
            what = {"binary": " in the rarer class", "survival": " with an event"}
            notes.append(
                f"With only {rarest} patients{what.get(self._outcome.kind, '')}, bootstrap "
                "intervals tend to be too narrow."
            )
        return list(dict.fromkeys(notes))
