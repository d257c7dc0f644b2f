"""The results of the training cohort: its tables, and what a reader must be told of them."""

from collections.abc import Mapping, Sequence

import pandas as pd

from farmpipe.cohorts.audit.hurdles import hurdle_names, hurdle_warnings, hurdles_of
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Censored
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.evaluation.cutoffs import cutoff_warnings
from farmpipe.evaluation.judge.judgement import has_given_weights, judge
from farmpipe.evaluation.origins.left_out import LeftOut
from farmpipe.evaluation.origins.split_summary import SplitSummary
from farmpipe.evaluation.tables.calls import missed_target
from farmpipe.evaluation.tables.effects import tie_warnings
from farmpipe.evaluation.tables.prediction_tables import prediction_notes
from farmpipe.evaluation.tables.selection import signature_tables
from farmpipe.evaluation.testability import batch_obstacle, batch_warnings, study_obstacle
from farmpipe.methods.base import Method
from farmpipe.methods.compared.signatures import REVERSED
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import EVALUATION, EvaluationFacts, FitFacts


def evaluated(
    splits: SplitSummary,
    models: Mapping[str, FrozenModel],
    primary: str,
    first: int,
    symbols: Mapping[str, str],
    left_out: LeftOut | None = None,
    compared: Sequence[Results[FitFacts]] = (),
) -> Results[EvaluationFacts]:
    """Return the evaluation file's content. `models` and `compared` are of the whole cohort."""
    cohort, data = splits.cohort, splits.cohort.data
    listed = {fit.facts["method"]: fit.columns("listed") for fit in compared}
    obstacle, warnings = study_obstacle(cohort), cohort.warnings + batch_warnings(cohort)
    tables = splits.tables(models, primary, first, symbols)
    if left_out:
        on_splits = judge(splits.held_out(), primary, {}).tables
        deciding = judge(left_out.held_out(obstacle), primary, listed, _reversed(compared))
        tables |= left_out.tables() | deciding.tables
        tables["cohort_verdicts"] = deciding.tables["verdicts"]
        tables |= {name: on_splits[name] for name in ("verdicts", "differences")}
        warnings += left_out.warnings(primary)
    else:
        deciding = judge(splits.held_out(obstacle), primary, listed, _reversed(compared))
        tables |= deciding.tables
    warnings += [f"{name}: {REVERSED}" for name in _reversed(compared)]
    if cutoff := models[primary].model.cutoff:
        warnings += cutoff_warnings(cutoff, data)
        warnings += missed_target(cutoff, tables["summary"], primary)
    facts = _facts(cohort, splits.labels, primary)
    facts |= {
        "notes": splits.notes() + prediction_notes(tables),
        "warnings": [*warnings, *hurdle_warnings(data), *tie_warnings(data)],
        "scheme": splits.scheme.description(),
        "splits": len(splits.scheme.splits),
        "n_test": splits.mean_test_size,
        "first": first,
        "left_out_metrics": list(data.outcome.ranking_metrics) if left_out else [],
        "obstacle": obstacle,
        "random_share": deciding.random_share,
    }
    return EVALUATION.results(tables, facts)


def unevaluated(
    cohort: Cohort,
    methods: Sequence[Method],
    models: Mapping[str, FrozenModel],
    primary: str,
    symbols: Mapping[str, str],
    compared: Sequence[Results[FitFacts]],
) -> Results[EvaluationFacts]:
    """Return the same for a study without splits, and so without any figure of performance."""
    tables = {
        "frozen": pd.DataFrame({"method": name} | model.sizes for name, model in models.items()),
        **signature_tables(methods, models, symbols),
    }
    warnings = [
        *cohort.warnings,
        *batch_warnings(cohort),
        batch_obstacle(cohort),
        *(f"{name}: {REVERSED}" for name in _reversed(compared)),
        *cutoff_warnings(models[primary].model.cutoff, cohort.data),
    ]
    facts = _facts(cohort, {method.name: method.label for method in methods}, primary)
    facts["warnings"] = list(filter(None, warnings))
    return EVALUATION.results(tables, facts)


def fixed_rows(compared: Sequence[Results[FitFacts]], data: Dataset) -> list[str]:
    """Name the rows of `compare` with given weights. For several classes, their sign is fitted."""
    if data.outcome.kind == "multiclass":
        return []
    return [fit.facts["method"] for fit in compared if has_given_weights(fit.columns("listed"))]


def _reversed(compared: Sequence[Results[FitFacts]]) -> list[str]:
    return [fit.facts["method"] for fit in compared if REVERSED in fit.facts["notes"]]


def _facts(cohort: Cohort, labels: Mapping[str, str], primary: str) -> EvaluationFacts:
    """Return the facts of a study in which no sample was held out."""
    outcome = cohort.data.outcome
    return {
        "methods": list(labels),
        "labels": list(labels.values()),
        "primary": primary,
        "metrics": list(outcome.metrics),
        "horizon": outcome.horizon,
        "has_batches": outcome.batches is not None,
        "weighted": isinstance(outcome, Censored),
        "notes": [],
        "warnings": [],
        "simulated": cohort.simulated,
        "scheme": {
            "summary": "fitted without evaluation",
            "procedure": "The models were fitted to all samples, and their performance was not "
            "estimated in the training data.",
            "intervals": "",
            "source": "",
        },
        "splits": 0,
        "n_test": 0,
        "first": 0,
        "left_out_metrics": [],
        "obstacle": "",
        "hurdles": hurdle_names(hurdles_of(cohort.data)),
        "random_share": None,
    }
