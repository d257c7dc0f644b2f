"""Every row's scores in a validation cohort, or why it has none, and their metrics."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial

import numpy as np
import pandas as pd

from farmpipe.cohorts.audit.hurdles import hurdles_of
from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.choices import Standardize
from farmpipe.core.cohort import Cohort
from farmpipe.core.errors import InputError
from farmpipe.core.fits.classes import from_rows
from farmpipe.core.text import joined
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.deploy.platforms import POOLED
from farmpipe.deploy.refitting import training_and_new
from farmpipe.deploy.scoring import Scores, score_new_samples, score_table
from farmpipe.deploy.screening import platform_mismatch
from farmpipe.evaluation.judge.held_out import HeldOut
from farmpipe.evaluation.measures.comparison import Comparison, MetricValues
from farmpipe.evaluation.measures.metrics import SampleSize, measure, measure_ranking
from farmpipe.evaluation.measures.predictions import Predictions, stacked
from farmpipe.evaluation.measures.random_sets import (
    SetValues,
    check_enough_to_draw,
    measure_sets,
    share_as_good,
)
from farmpipe.evaluation.measures.resampling import Bootstrap
from farmpipe.evaluation.origins.rival_rows import rival_rows, within_cohort
from farmpipe.methods.random_genes import RandomSets
from farmpipe.methods.references import BASELINE, RANDOM_GENES, RandomGenes
from farmpipe.methods.study_rows import StudyRows
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import RefitFacts

_OTHER_LEVEL = (
    "These samples are not at the level of training, so its predictions would be shifted. Make a "
    "model for their platform with `farmpipe calibrate`."
)
_OTHER_LEVEL_REFITTED = (
    "These samples are not at the level of training, so its predictions would be shifted. With "
    "`standardize: cohort` it gets a result."
)


class AppliedRows:
    def __init__(
        self,
        cohort: Cohort,
        training: Cohort,
        rows: StudyRows,
        models: Mapping[str, FrozenModel],
        standardize: Standardize,
        refitted: Sequence[Results[RefitFacts]] = (),
    ) -> None:
        """`cohort` has the training cohort's genes and coding, and its outliers set aside."""
        self.cohort, self.models, self.standardize = cohort, models, standardize
        self.training, self.rows, self.primary = training, rows, rows.primary
        self.is_pooled = training.data.outcome.cohorts is not None
        self._outcome = outcome = cohort.data.outcome
        self.gene_rows = {gene: row for row, gene in enumerate(cohort.genes)}
        # Censoring is a trait of each cohort's follow-up, and here it only weights the metrics.
        self._truth = outcome.truth(training=outcome)
        self._mismatch = cache(partial(platform_mismatch, cohort, training))
        self.scores: dict[str, Scores] = {}
        self.predictions: dict[str, Predictions] = {}
        self.unavailable: dict[str, str] = {}
        """Why a method's model cannot be applied."""
        self.refitted = {
            name: refit
            for refit in refitted
            for name in refit.facts["sizes"] | refit.facts["reasons"]
        }
        self.labels = {
            m.name: m.label for m in rows.methods if m.is_frozen or m.name in self.refitted
        }
        self.sizes = {name: models[name].sizes for name in self.labels if name in models}
        for name in self.sizes:
            try:
                self._apply(models[name])
            except InputError as error:
                self.unavailable[name] = str(error)
        for name in self.refitted.keys() & self.scores:
            del self.refitted[name]  # A primary signature is refitted only if it lacks genes here.
        self.ranked = self._methods_to_rank()
        """Those that are judged without an intercept."""
        self._ranks_all = self.ranked == set(self.scores)
        for name, refit in self.refitted.items():
            try:
                self._add_refitted(name, refit)
                self.unavailable.pop(name, None)
            except InputError as error:
                self.unavailable[name] = str(error)
        self.methods = [method for method in rows.methods if method.name in self.predictions]

    def _apply(self, frozen: FrozenModel) -> None:
        data, samples = self.cohort.data, self.cohort.samples
        if frozen.genes and self.cohort.obstacle:
            raise InputError(self.cohort.obstacle)
        expression = data.expression[[self.gene_rows[gene] for gene in frozen.genes_to_read]]
        covariates = data.covariates[: len(frozen.coding.terms)]
        scores = score_new_samples(
            frozen,
            expression,
            covariates,
            samples,
            self.standardize,
            self.cohort.absent_genes,
            self.cohort.unnormalised,
            validating=True,
        )
        if frozen.genes and self.standardize == "training" and not scores.ranks_only:
            scores = scores._replace(ranks_only=self._other_platform(frozen))
        self.scores[frozen.method] = scores
        breakdown = frozen.model.breakdown(scores.score, covariates)
        self.predictions[frozen.method] = self._as_predictions(breakdown)

    def _other_platform(self, frozen: FrozenModel) -> str:
        """Say why a model can only rank, if the whole matrix shows what its own genes do not."""
        mismatch = self._mismatch(frozen.model.sums_to_zero)
        if mismatch and not mismatch.can_be_ranked:
            raise InputError(mismatch.refusal)
        return mismatch.warning if mismatch else ""

    def _add_refitted(self, name: str, refit: Results[RefitFacts]) -> None:
        if reason := refit.facts["reasons"].get(name):
            raise InputError(reason)
        if self._is_ranked(refit.facts["ranks_only"]):
            self.ranked.add(name)
        kept = self._kept_rows(name, "breakdown")
        del kept["sample"]
        self.sizes[name] = refit.facts["sizes"][name]
        self.predictions[name] = self._as_predictions(from_rows(kept, len(self._outcome.targets())))

    def _kept_rows(self, method: str, table: str) -> dict[str, np.ndarray]:
        """Return a comparator's rows of a table, without the samples that were set aside."""
        columns = self.refitted[method].columns(table)
        rows = np.flatnonzero(columns["method"] == method)
        rows = rows[pd.Series(columns["sample"][rows]).isin(self.cohort.samples)]
        return {name: values[rows] for name, values in columns.items() if name != "method"}

    def _as_predictions(self, breakdown: Mapping[str, np.ndarray]) -> Predictions:
        count, (observed, weight) = len(self._outcome), self._truth
        return Predictions(
            np.zeros(count, dtype=np.int64), np.arange(count), observed, weight, **breakdown
        )

    def _methods_to_rank(self) -> set[str]:
        """Return all methods if the primary one only ranks, and otherwise those that do.

        Errors about the cohort's mean cannot stand beside plain ones, so for a measurement the
        others then have no result.
        """
        ranked = {name for name, scores in self.scores.items() if scores.ranks_only}
        refit = self.refitted.get(self.primary)
        if refit and self.primary in refit.facts["sizes"]:
            ranks_all = refit.facts["ranks_only"]
        else:
            ranks_all = self.primary in ranked or bool(ranked and self.primary not in self.scores)
        if ranks_all:
            return set(self.scores)
        if self._outcome.predicts_risk:
            return ranked
        for name in ranked:
            del self.scores[name], self.predictions[name]
            self.unavailable[name] = _OTHER_LEVEL
        return set()

    @property
    def metrics(self) -> list[str]:
        """Those of the summary. The first is the one that decided the finding."""
        outcome = self._outcome
        if not self._ranks_all:
            return list(outcome.metrics)
        if self.is_pooled:
            return list(outcome.ranking_metrics)
        return [metric for metric in outcome.metrics if metric in outcome.ranking_metrics]

    def _is_ranked(self, ranks_only: bool) -> bool:
        """Say whether a row without a model file is judged by ranking, as the frozen ones are."""
        if self._ranks_all:
            return True
        if ranks_only and not self._outcome.predicts_risk:
            raise InputError(_OTHER_LEVEL_REFITTED)
        return ranks_only

    def held_out(self, bootstrap: Bootstrap, seed: int) -> HeldOut:
        """Return the scores for the judge, with the random genes if they can be drawn here."""
        if self.primary in self.predictions:
            self._add_rivals(seed)
        among = partial(self._compared, bootstrap)
        comparison = among(np.ones(len(self._outcome), dtype=bool), self.predictions)
        random = self.rows.random
        sets = self._random_sets(random, bootstrap) if random.is_fitted else None
        if sets:
            comparison = comparison.with_row(RANDOM_GENES, sets.resampled)

        def random_share(method: str) -> float | None:
            metric = self.metrics[0]
            value = comparison.values[method][metric][0]
            return share_as_good(metric, sets.each[metric], value) if sets else None

        return HeldOut(
            self.cohort,
            "validation",
            self.methods,
            self.predictions,
            comparison,
            among,
            random_share,
            permutation_seed=seed,
        )

    def _add_rivals(self, seed: int) -> None:
        """Add the rows of the hurdles that count in this cohort, and are measured in it."""
        data = self.cohort.data
        counting = {hurdle.row for hurdle in hurdles_of(data)}
        for row, rival in rival_rows(data).items():
            samples, covariates = np.arange(len(data)), len(data.covariates)
            if row.name in counting and (
                scored := within_cohort(row, rival, samples, covariates, seed)
            ):
                self.predictions[row.name] = self._as_predictions(scored)
                self.labels[row.name] = row.label
                self.sizes[row.name] = {"size": 0, "genes_to_measure": 0}
                self.methods.append(row)
                if self._ranks_all:
                    self.ranked.add(row.name)

    def _random_sets(self, row: RandomGenes, bootstrap: Bootstrap) -> SetValues | None:
        """Weight the sets on the training cohort, with genes that both have, and measure them."""
        self.labels[row.name], training = row.label, self.training
        try:
            old, new, ranks_only = training_and_new(training, self.cohort, self.standardize)
            is_ranked = self._is_ranked(ranks_only)
            fitted = RandomSets(row, len(training.genes)).fit(old)
            check_enough_to_draw(row.size, len(fitted.training.candidates), self.cohort)
        except InputError as error:
            self.unavailable[row.name] = str(error)
            return None
        self.sizes[row.name] = fitted.sizes(training)
        scored = (fitted.result(position).breakdown(new) for position in range(row.sets))
        sets = [partial(self._measured, self._as_predictions(each), is_ranked) for each in scored]
        return measure_sets(sets, bootstrap.counts)

    def _compared(
        self, bootstrap: Bootstrap, samples: Mask, methods: Collection[str]
    ) -> Comparison:
        counts = bootstrap.counts * samples
        values = {
            name: self._measured(scored, name in self.ranked, counts)
            for name, scored in self.predictions.items()
            if name in methods
        }
        size = SampleSize.of(self.cohort.data, samples)
        return Comparison(self.metrics, values, bootstrap, size)

    def _measured(self, scored: Predictions, is_ranked: bool, counts: Floats) -> MetricValues:
        if not is_ranked:
            return measure(self._outcome, self._truth, scored.score, scored.predicted, counts)
        undefined = dict.fromkeys(self.metrics, np.full(len(counts), np.nan))
        return undefined | measure_ranking(self._outcome, self._truth, scored.score, counts)

    def prediction_table(self) -> pd.DataFrame:
        """Return what `farmpipe predict` gives for each model, beside the outcome."""
        parts = {}
        for method, scores in self.scores.items():
            frozen = self.models[method]
            table = score_table(frozen, self.cohort.samples, scores, self.standardize)
            parts[method] = pd.DataFrame(table | self._outcome.columns())
        for method in self.refitted:
            if method in self.predictions:
                table = self._kept_rows(method, "predictions")
                parts[method] = pd.DataFrame(table | self._outcome.columns())
        return stacked("method", parts)

    def notes(self) -> list[str]:
        notes = [note for scores in self.scores.values() for note in scores.notes]
        if self.is_pooled:
            notes.append(POOLED)
        elif ranked := [
            self.labels[name] for name, scored in self.scores.items() if scored.ranks_only
        ]:
            notes.append(
                f"Judged by ranking alone, since these samples are not at the level of training: "
                f"{joined(ranked)}."
            )
        if self.ranked and not self._outcome.predicts_risk:
            notes.append("Errors are taken about the cohort's mean.")
        trained, horizon = self.models[BASELINE.name].horizon, self._outcome.horizon
        if trained and horizon and trained != horizon:
            notes.append(
                f"The models predict risk by time {trained:g}, and this cohort is judged at time "
                f"{horizon:g}. Calibration holds only if these are one time in two units."
            )
        return list(dict.fromkeys(notes))
