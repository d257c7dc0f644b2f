"""The results of a study with splits: its tables, and what a reader must be told of them."""

from collections.abc import Mapping, Sequence

from farmpipe.core.outcomes import Censored
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.evaluation.added_value import reversal_warnings
from farmpipe.evaluation.calls import missed_target
from farmpipe.evaluation.cutoffs import cutoff_warnings
from farmpipe.evaluation.effects import tie_warnings
from farmpipe.evaluation.hurdles import hurdle_warnings, judged_samples
from farmpipe.evaluation.left_out import LeftOut
from farmpipe.evaluation.prediction_tables import prediction_notes
from farmpipe.evaluation.split_summary import SplitSummary
from farmpipe.evaluation.testability import batch_warnings, study_obstacle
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
    cohort, deciding = splits.cohort, left_out or splits
    data, outcome = cohort.data, cohort.data.outcome
    judged = judged_samples(data)
    tables = splits.tables(models, judged, primary, first, symbols)
    warnings = cohort.warnings + batch_warnings(cohort)
    if left_out:
        tables |= left_out.tables(judged, primary)
        warnings += left_out.warnings(primary)
    if listed := {fit.facts["method"]: fit.columns("listed") for fit in compared}:
        tables["compare"] = deciding.against(listed, primary)
        warnings += reversal_warnings(compared)
    if obstacle := study_obstacle(cohort):
        tables["cohort_verdicts" if left_out else "verdicts"]["clears"] = False
    if cutoff := models[primary].model.cutoff:
        warnings += cutoff_warnings(cutoff, data)
        warnings += missed_target(cutoff, tables["summary"], primary)
    facts: EvaluationFacts = {
        "methods": list(splits.labels),
        "labels": list(splits.labels.values()),
        "primary": primary,
        "metrics": list(outcome.metrics),
        "horizon": outcome.horizon,
        "has_batches": outcome.batches is not None,
        "weighted": isinstance(outcome, Censored),
        "notes": splits.notes() + prediction_notes(tables),
        "warnings": warnings + hurdle_warnings(data, judged) + tie_warnings(data),
        "simulated": cohort.simulated,
        "scheme": splits.scheme.description(),
        "splits": len(splits.scheme.splits),
        "n_test": splits.mean_test_size,
        "first": first,
        "left_out_metrics": list(outcome.ranking_metrics) if left_out else [],
        "obstacle": obstacle,
        "random_share": deciding.random_share(primary),
    }
    return EVALUATION.results(tables, facts)
