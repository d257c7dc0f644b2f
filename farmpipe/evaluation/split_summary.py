"""All that the repeated splits say about a study's methods."""

from collections.abc import Mapping

import numpy as np

from farmpipe.core.arrays import Columns
from farmpipe.core.cohort import Cohort
from farmpipe.deploy.model_file import FrozenModel
from farmpipe.evaluation import selection
from farmpipe.evaluation.comparison import Comparison
from farmpipe.evaluation.effects import EFFECTS, SHARED_TRAINING
from farmpipe.evaluation.held_out import OWN_SIZE
from farmpipe.evaluation.intervals import Corrected
from farmpipe.evaluation.metrics import LABELS, METRICS
from farmpipe.evaluation.prediction_tables import diagnostic_notes, diagnostics
from farmpipe.evaluation.predictions import Predictions
from farmpipe.evaluation.splits import check_scored
from farmpipe.evaluation.tables import from_rows, stack, take
from farmpipe.methods.registry import METHODS, SELECTORS
from farmpipe.storage.parquet import Facts


class SplitSummary:
    def __init__(
        self,
        cohort: Cohort,
        models: Mapping[str, FrozenModel],
        held_out: Mapping[str, Mapping[str, Columns]],
    ) -> None:
        """`held_out` has the `HeldOut.tables` of all splits in order, by name and then method."""
        self._cohort, self._models, self._outcome = cohort, models, cohort.data.outcome
        self._metrics, self._selected = held_out["metrics"], held_out["selected"]
        self._predictions = {name: Predictions(**held_out["predictions"][name]) for name in models}
        self._own = {method: self._at_limit(method, OWN_SIZE) for method in models}
        self._splits = len(self._own["baseline"]["split"])
        n_test = len(self._predictions["baseline"].split) / self._splits
        primary = self._own["baseline"][METRICS[self._outcome.kind][0]]
        check_scored(np.isfinite(primary).sum(), self._splits, round(n_test))
        self._intervals = Corrected(len(cohort.samples) - n_test, n_test)
        self._comparison = Comparison(self._outcome.kind, self._own, self._intervals, self._splits)

    def evaluate(self, first: int, symbols: dict[str, str]) -> tuple[dict[str, Columns], Facts]:
        """The tables and facts of the evaluation file."""
        verdicts, verdict = self._comparison.verdicts()
        tables = {
            "summary": from_rows([self._summary(method, first) for method in self._models]),
            "splits": stack("method", self._own),
            "frozen": from_rows(
                [{"method": method} | frozen.sizes for method, frozen in self._models.items()]
            ),
            "by_size": self._by_size(),
            "differences": self._comparison.differences(),
            "verdicts": verdicts,
            **self._selection_tables(symbols),
            **diagnostics(self._predictions, self._cohort, SHARED_TRAINING),
        }
        n_test = round(self._intervals.n_test)
        facts = {
            "kind": self._outcome.kind,
            "methods": list(self._models),
            "splits": self._splits,
            "n_train": len(self._cohort.samples) - n_test,
            "n_test": n_test,
            "first": first,
            "horizon": self._outcome.horizon,
            "weighted": self._outcome.time is not None,
            "effect": EFFECTS[self._outcome.kind],
            "notes": self._notes() + diagnostic_notes(tables),
        }
        return {name: table for name, table in tables.items() if table}, facts | verdict

    def prediction_table(self) -> Columns:
        names, outcome = np.array(self._cohort.samples, dtype=object), self._outcome
        parts = {}
        for method, own in self._predictions.items():
            parts[method] = {
                "split": own.split,
                "sample": names[own.sample],
                "observed": outcome.value[own.sample],
                "predicted": own.predicted,
                "score": own.score,
            }
            if outcome.time is not None:
                parts[method] |= {"time": outcome.time[own.sample], "weight": own.weight}
        table = stack("method", parts)
        return {"split": table.pop("split"), **table}

    def _at_limit(self, method: str, limit: int) -> Columns:
        table = take(self._metrics[method], self._metrics[method]["limit"] == limit)
        del table["limit"]
        return table

    def _summary(self, method: str, first: int) -> dict:
        own, limited = self._own[method], self._at_limit(method, first)
        return {
            "method": method,
            "size": own["size"].mean(),
            "genes_to_measure": own["genes_to_measure"].mean(),
            **self._comparison.summarise(own),
            "size_first": limited["size"].mean() if len(limited["size"]) else np.nan,
            **self._comparison.summarise(limited, "_first"),
        }

    def _by_size(self) -> Columns:
        rows = []
        for method in self._models:
            for limit in sorted(set(self._metrics[method]["limit"].tolist()) - {OWN_SIZE}):
                limited = self._at_limit(method, limit)
                size = {"method": method, "limit": limit, "size": limited["size"].mean()}
                rows.append(size | self._comparison.summarise(limited))
        return from_rows(rows)

    def _selection_tables(self, symbols: dict[str, str]) -> dict[str, Columns]:
        genes = self._cohort.genes
        rows = {gene: row for row, gene in enumerate(genes)}
        signatures, frequencies, stability, assays = {}, {}, [], {}
        for method in filter(SELECTORS.__contains__, self._models):
            frozen = self._models[method]
            counts = np.bincount(self._selected[method]["gene"], minlength=len(genes))
            frequency = counts / self._splits
            signatures[method] = selection.signature(frozen, frequency, rows, symbols)
            frequencies[method] = selection.most_frequent(frequency, genes, symbols)
            stability.append(
                {
                    "method": method,
                    "stability": selection.stability(frequency, self._splits),
                    "distinct_genes": np.count_nonzero(counts),
                }
            )
            if METHODS[method].is_assay:
                assays[method] = selection.assay(frozen, symbols)
        return {
            "signature": stack("method", signatures),
            "frequencies": stack("method", frequencies),
            "stability": from_rows(stability),
            "panel": stack("method", assays),
        }

    def _notes(self) -> list[str]:
        notes = []
        for metric in METRICS[self._outcome.kind]:
            if undefined := np.isnan(self._own["baseline"][metric]).sum():
                notes.append(
                    f"{LABELS[metric]} is undefined on {undefined} of the {self._splits} splits, "
                    "whose test samples have no outcomes that differ. It is averaged over the rest."
                )
        total = len(self._cohort.samples)
        if unseen := total - len(self._predictions["baseline"].samples):
            notes.append(
                f"{unseen} of the {total} samples were in no split's test set, so no held-out "
                "figure includes them."
            )
        return notes
