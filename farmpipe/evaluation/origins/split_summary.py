"""How well each method predicts the test samples of the repeated splits."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.cohort import Cohort
from farmpipe.core.fits.model import Cutoff
from farmpipe.core.outcomes import Censored, Multiclass
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.evaluation.judge.held_out import HeldOut
from farmpipe.evaluation.measures.comparison import Comparison, MetricValues
from farmpipe.evaluation.measures.intervals import UNDEFINED, Interval, metric_columns
from farmpipe.evaluation.measures.metrics import METRICS, SampleSize, measure, r_squared_of_splits
from farmpipe.evaluation.measures.predictions import Predictions, arrays_of, gathered, stacked
from farmpipe.evaluation.measures.random_sets import share_as_good, stored_scores
from farmpipe.evaluation.measures.resampling import SplitScheme
from farmpipe.evaluation.origins.rival_rows import rival_rows, with_rival_rows
from farmpipe.evaluation.tables.calls import held_out_calls
from farmpipe.evaluation.tables.selection import selection_tables
from farmpipe.methods.base import Method
from farmpipe.methods.held_out import train_and_score
from farmpipe.methods.references import BASELINE, RANDOM_GENES, RANDOM_LABEL
from farmpipe.methods.study_rows import StudyRows
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import OWN_SIZE, HeldOutFacts, RandomFacts


class SplitSummary:
    def __init__(
        self,
        cohort: Cohort,
        methods: Sequence[Method],
        scheme: SplitScheme,
        batches: Iterable[Results[HeldOutFacts]],
        random: Results[RandomFacts] | None = None,
    ) -> None:
        """`batches` hold every row that was fitted, on every split of the scheme, in any order."""
        batches, rivals = list(batches), rival_rows(cohort.data)
        seed = scheme.seed if any("call_scores" in batch.tables for batch in batches) else None
        splits = dict(enumerate(scheme.splits))
        for row, data in rivals.items():
            batches.append(train_and_score(replace(cohort, data=data), [row], splits, seed))
        self._stored = gathered(batches)
        methods = [method for method in methods if method.name in self._stored["predictions"]]
        methods = with_rival_rows(methods, rivals)
        self.cohort, self.methods, self.scheme = cohort, methods, scheme
        self._outcome = outcome = cohort.data.outcome
        self._tests = [outcome.take(split.test) for split in scheme.splits]
        self._truths = [
            test.truth(outcome.take(split.train))
            for test, split in zip(self._tests, scheme.splits, strict=True)
        ]
        self._predictions = {method.name: self._predictions_of(method.name) for method in methods}
        self._everyone = np.ones(len(outcome), dtype=bool)
        self._comparison, self._random = self._compared(self._everyone, self._predictions), random
        self.labels = {method.name: method.label for method in methods}
        if random:
            self._comparison = self._comparison.with_row(RANDOM_GENES, self._random_values(random))
            self.labels[RANDOM_GENES] = RANDOM_LABEL
            self._stored["sizes"][RANDOM_GENES] = random.frame("sizes")
        self._values = self._comparison.values

    @property
    def mean_test_size(self) -> int:
        return round(sum(map(len, self._tests)) / len(self._tests))

    def tables(
        self,
        models: Mapping[str, FrozenModel],
        rows: StudyRows,
        first: int,
        symbols: Mapping[str, str],
    ) -> dict[str, pd.DataFrame]:
        """Return the tables that describe the splits. `models` are of the whole cohort."""
        names = list(self.labels)
        limited = {name: self._limited(name) for name in names}
        selected = {name: self._rows("selected", name)["gene"].to_numpy() for name in models}
        summary = pd.DataFrame([self._summary(name, limited[name], first) for name in names])
        cutoffs = (model.model.cutoff for model in models.values())
        if cutoff := next(filter(None, cutoffs), None):
            summary = summary.join(self._calls(cutoff))
        return {
            "summary": summary,
            "splits": stacked("method", {name: self._by_split(name) for name in names}),
            "frozen": pd.DataFrame(
                {"method": name} | (models[name].sizes if name in models else self._usual(name))
                for name in names
            ),
            "by_size": pd.DataFrame(
                {"method": name, "limit": limit, "size": self._mean_size(name, limit)}
                | metric_columns(intervals)
                for name in names
                for limit, intervals in limited[name].items()
            ),
            **selection_tables(rows, models, selected, len(self._tests), self.cohort, symbols),
        }

    def held_out(self, obstacle: str = "") -> HeldOut:
        """Return the scores for the judge."""
        return HeldOut(
            self.cohort,
            "random splits",
            self.methods,
            self._predictions,
            self._comparison,
            self._compared,
            self._random_share,
            obstacle,
        )

    def _random_share(self, method: str) -> float | None:
        """Return the share of random sets that do as well as a method on the first splits."""
        if not self._random:
            return None
        metric, each, ours = self._outcome.metrics[0], [], []
        for index, scores in stored_scores(self._random, "splits", self._outcome).items():
            scores = list(map(self._outcome.ranking, scores))
            if not np.isnan(value := self._values[method][metric][index]):
                test, truth = self._tests[index], self._truths[index]
                each.append(
                    [measure(test, truth, s, s, metrics=[metric])[metric][0] for s in scores]
                )
                ours.append(value)
        return share_as_good(metric, np.mean(each, axis=0), np.mean(ours)) if ours else None

    def notes(self) -> list[str]:
        """Say which splits and samples are missing from the means."""
        notes, within = [], "" if self._outcome.batches is None else " within a batch"
        for metric, values in self._values[BASELINE.name].items():
            if undefined := np.isnan(values).sum():
                notes.append(
                    f"{METRICS[metric].label} is undefined on {undefined} of the {len(values)} "
                    f"splits, whose test samples have no outcomes that differ{within}. It is "
                    "averaged over the rest."
                )
        total = len(self.cohort.samples)
        if unseen := total - len(self._predictions[BASELINE.name].samples):
            notes.append(
                f"The figures of the random splits leave out {unseen} of the {total} samples, "
                "which no split held out."
            )
        return notes

    def prediction_table(self) -> pd.DataFrame:
        """Return every held-out prediction, as `predictions.parquet` has them."""
        names, outcome = np.array(self.cohort.samples, dtype=object), self._outcome
        parts = {}
        for method, scored in self._predictions.items():
            columns = {
                "split": scored.split,
                "sample": names[scored.sample],
                "observed": outcome.columns()["observed"][scored.sample],
            }
            if isinstance(outcome, Multiclass):
                by_class = outcome.link.columns(scored.score)
                columns |= {"predicted": by_class.pop("class")} | by_class
            else:
                columns |= {"predicted": scored.predicted, "score": scored.score}
            if isinstance(outcome, Censored):
                columns |= {"time": outcome.time[scored.sample], "weight": scored.weight}
            parts[method] = pd.DataFrame(columns)
        table = stacked("method", parts)
        return table[["split", *table.columns.drop("split")]]

    def _rows(self, table: str, method: str) -> pd.DataFrame:
        return self._stored[table][method]

    def _predictions_of(self, method: str) -> Predictions:
        observed, weight = map(np.concatenate, zip(*self._truths, strict=True))
        columns = arrays_of(self._rows("predictions", method), self._outcome)
        return Predictions(observed=observed, weight=weight, **columns)

    def _compared(self, samples: Mask, methods: Collection[str]) -> Comparison:
        """Compare the methods on those test samples of each split that are among `samples`."""
        values = {
            name: self._measured(scored.score, scored.predicted, samples)
            for name, scored in self._predictions.items()
            if name in methods
        }
        size = SampleSize.of(self.cohort.data, samples)
        return Comparison(self._outcome.metrics, values, self.scheme, size)

    def _measured(self, score: Floats, predicted: Floats, samples: Mask) -> MetricValues:
        """Return each metric on each split, from the test samples of one split after another."""
        ends = np.cumsum([len(test) for test in self._tests])[:-1]
        counts = [samples[None, split.test].astype(float) for split in self.scheme.splits]
        parts = self._tests, self._truths, np.split(score, ends), np.split(predicted, ends), counts
        measured = [measure(*split) for split in zip(*parts, strict=True)]
        values = {
            metric: np.concatenate([split[metric] for split in measured])
            for metric in self._outcome.metrics
        }
        if "r2" in values and samples.all():
            centred = self._outcome.centred(self._outcome.value)
            spreads = np.array([np.mean(centred[split.test] ** 2) for split in self.scheme.splits])
            values["r2"] = r_squared_of_splits(values["rmse"] ** 2, spreads)
        return values

    def _random_values(self, random: Results[RandomFacts]) -> MetricValues:
        """Return each metric on each split, as the mean of the sets whose turn it was."""
        by_turn = (
            arrays_of(rows, self._outcome) for _, rows in random.frame("in_turn").groupby("turn")
        )
        turns = [
            self._measured(scored["score"], scored["predicted"], self._everyone)
            for scored in by_turn
        ]
        return {metric: np.mean([turn[metric] for turn in turns], axis=0) for metric in turns[0]}

    def _limited(self, method: str) -> dict[int, dict[str, Interval]]:
        """Return the metrics of the method's models with at most so many genes."""
        limited: dict[int, dict[str, Interval]] = {}
        if method == RANDOM_GENES:
            return limited
        for _, rows in self._rows("limited", method).groupby("limit"):
            scored = arrays_of(rows, self._outcome)
            values = self._measured(scored["score"], scored["predicted"], self._everyone)
            limited[int(scored["limit"][0])] = self._summarised(method, values, scored["predicted"])
        return limited

    def _summarised(
        self, method: str, values: MetricValues, predicted: Floats
    ) -> dict[str, Interval]:
        """Stratified splits all have one share of events, so they miss that a loss follows it."""
        scored, groups = self._predictions[method], self.cohort.data.group_codes()
        errors = {
            metric: scored.standard_error(losses(scored.observed, predicted), groups)
            for metric in values
            if (losses := METRICS[metric].losses)
        }
        return self._comparison.summarise(method, values, errors)

    def _sizes(self, method: str, limit: int) -> pd.DataFrame:
        sizes = self._rows("sizes", method)
        return sizes.loc[sizes["limit"] == limit, ["split", "size", "genes_to_measure"]]

    def _mean_size(self, method: str, limit: int) -> float:
        return self._sizes(method, limit)["size"].mean()

    def _usual(self, method: str) -> dict[str, int]:
        """Return the sizes of a row that has no model file, as most splits had them."""
        sizes = self._sizes(method, OWN_SIZE)
        return {name: round(sizes[name].median()) for name in ("size", "genes_to_measure")}

    def _by_split(self, method: str) -> pd.DataFrame:
        return self._sizes(method, OWN_SIZE).assign(**self._values[method])

    def _summary(self, method: str, limited: Mapping[int, dict[str, Interval]], first: int) -> dict:
        if method in self._predictions:
            predicted = self._predictions[method].predicted
            intervals = self._summarised(method, self._values[method], predicted)
        else:
            intervals = self._comparison.summarise(method)
        without_path = dict.fromkeys(self._outcome.metrics, UNDEFINED)
        return {
            "method": method,
            "size": self._mean_size(method, OWN_SIZE),
            "genes_to_measure": self._sizes(method, OWN_SIZE)["genes_to_measure"].mean(),
            **metric_columns(intervals),
            "size_first": self._mean_size(method, first),
            **metric_columns(limited.get(first, without_path), "_first"),
        }

    def _calls(self, frozen: Cutoff) -> pd.DataFrame:
        data, scheme = self.cohort.data, self.scheme
        return pd.DataFrame(
            {}
            if method.only_ranks
            else held_out_calls(
                frozen,
                self._predictions[method.name],
                self._rows("call_scores", method.name),
                data,
                scheme,
            )
            for method in self.methods
        )
