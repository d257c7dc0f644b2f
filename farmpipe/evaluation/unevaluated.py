"""The results of a study without splits: its models, and no figure of how well they predict."""

from collections.abc import Mapping, Sequence

import pandas as pd

from farmpipe.core.cohort import Cohort
from farmpipe.core.outcomes import Censored
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.evaluation.added_value import reversal_warnings
from farmpipe.evaluation.cutoffs import cutoff_warnings
from farmpipe.evaluation.selection import signature_tables
from farmpipe.evaluation.testability import batch_obstacle, batch_warnings
from farmpipe.methods.base import Method
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import EVALUATION, EvaluationFacts, FitFacts


def unevaluated(
    cohort: Cohort,
    methods: Sequence[Method],
    models: Mapping[str, FrozenModel],
    primary: str,
    symbols: Mapping[str, str],
    compared: Sequence[Results[FitFacts]],
) -> Results[EvaluationFacts]:
    """Return the evaluation file's content. `compared` are the fits of the rows of `compare`."""
    outcome = cohort.data.outcome
    tables = {
        "frozen": pd.DataFrame({"method": name} | model.sizes for name, model in models.items()),
        **signature_tables(methods, models, symbols),
    }
    warnings = [
        *cohort.warnings,
        *batch_warnings(cohort),
        batch_obstacle(cohort),
        *reversal_warnings(compared),
        *cutoff_warnings(models[primary].model.cutoff, cohort.data),
    ]
    facts: EvaluationFacts = {
        "methods": [method.name for method in methods],
        "labels": [method.label for method in methods],
        "primary": primary,
        "metrics": list(outcome.metrics),
        "horizon": outcome.horizon,
        "has_batches": outcome.batches is not None,
        "weighted": isinstance(outcome, Censored),
        "notes": [],
        "warnings": list(filter(None, warnings)),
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
        "random_share": None,
    }
    return EVALUATION.results(tables, facts)
