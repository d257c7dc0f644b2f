"""Run one study in this process, with the pipeline's own functions, and record what it claims."""

import tempfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from farmpipe.cohorts.loading import load_cohort
from farmpipe.cohorts.members import load_member
from farmpipe.cohorts.pooling import pool_members
from farmpipe.cohorts.validation import load_validation_cohort
from farmpipe.config.reading import validate_config
from farmpipe.config.root import Config
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.links import likeliest
from farmpipe.core.model import Model
from farmpipe.core.result import Result
from farmpipe.deploy.model_file import read_model, write_model
from farmpipe.evaluation.claims.verdict import Verdict, conclude
from farmpipe.evaluation.cutoffs import frozen_cutoff
from farmpipe.evaluation.measures.metrics import METRICS, auc, measure
from farmpipe.evaluation.measures.resampling import RandomSplits
from farmpipe.evaluation.origins.applied_rows import AppliedRows
from farmpipe.evaluation.origins.left_out import LeftOut
from farmpipe.evaluation.origins.split_summary import SplitSummary
from farmpipe.evaluation.splits import cohort_splits
from farmpipe.evaluation.study import evaluated
from farmpipe.evaluation.validation import Validation
from farmpipe.inference.association import association_table
from farmpipe.methods.base import Method, Role
from farmpipe.methods.held_out import train_and_score
from farmpipe.methods.references import BASELINE, FACTORS_ONLY
from farmpipe.methods.registry import methods_of
from farmpipe.methods.run import prepare, train
from farmpipe.methods.unseen_scores import unseen_scores
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import EvaluationFacts, ValidationFacts
from simulations.calibration import null_designs, populations
from simulations.calibration.null_designs import Sources

SPLITS = 20
VALIDATION_SIZES = "Validation sizes"
CALLS = "Calls"
CLASS_INTERVALS = "Three classes"

Record = tuple[str, bool]
"""A question about one study, and its answer."""


class Analysis(NamedTuple):
    verdict: Verdict
    evaluation: Results[EvaluationFacts]
    validations: list[Results[ValidationFacts]]
    model: Model
    """The primary method's, on all training samples."""
    smallest_q: float


def null_study(sources: Sources, design: str, run: int) -> list[Record]:
    """Analyse one cohort of a null design, from its files."""
    make = null_designs.DESIGNS.get(design, null_designs.validation_sizes)
    draw = make(sources, run, _generator(design, run))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = _config(draw.write(folder), run)
        cohort = _training_cohort(config, folder)
        others = [
            load_validation_cohort(config.validation_settings(entry.name), cohort, folder)
            for entry in config.validation
        ]
    found = _analyse(config, cohort, others)
    confirmed = [status == "confirmed" for status in found.verdict.validation.values()]
    if design == VALIDATION_SIZES:
        sizes = (f"{events} of {n}" for events, n in null_designs.VALIDATION_SIZES)
        return list(zip(sizes, confirmed, strict=True))
    records = [
        ("finding", found.verdict.finding),
        ("any gene", found.smallest_q < 0.05),
        ("confirmed", confirmed[0]),
    ]
    if draw.is_noise and cohort.data.outcome.predicts_risk:
        low, high = found.verdict.low, found.verdict.high
        if low is not None and high is not None:
            records.append(("covered", low <= 0.5 <= high))
    effects = found.evaluation.frame("effects")
    if len(own := effects[effects["method"] == found.verdict.primary]):
        records.append(("score significant", bool(own["p"].iloc[0] < 0.05)))
    return records


def simulated_study(signal: str, run: int) -> list[Record]:
    """Analyse one simulated cohort, and compare its intervals with the truth."""
    kind = populations.KINDS[run % len(populations.KINDS)]
    rng = _generator(signal, run)
    cohort, validation, fresh = populations.draw(populations.SIGNALS[signal], kind, rng)
    # No file is read, so the config's files and column only have to be there.
    keys: dict[str, Any] = {"data": {"expression": ""}, "outcome": {"column": "outcome"}}
    if signal == "Weak":
        keys["methods"] = Config.model_fields["methods"].default
    found = _analyse(_config(keys, run), cohort, [validation])
    score = found.model.score(fresh.expression, fresh.covariates)
    truth = fresh.outcome.truth(fresh.outcome)
    measured = measure(fresh.outcome, truth, score, found.model.predict(score))
    truths = {metric: float(values[0]) for metric, values in measured.items()}
    deciding = {found.verdict.metric: truths[found.verdict.metric]}
    records = [("finding", found.verdict.finding)]
    records += _coverage("covered", found.evaluation, deciding)
    records += _coverage("covered in validation", found.validations[0], deciding)
    for metric in truths:
        records += _coverage(metric, found.evaluation, {metric: truths[metric]})
    if signal == "Weak":
        earlier = _earlier_winners(found.evaluation)
        records += [
            ("earlier rule, primary", found.verdict.primary in earlier),
            ("earlier rule, any method", bool(earlier)),
            ("finding or exploratory", found.verdict.finding or bool(found.verdict.exploratory)),
        ]
    return records


def calls_study(run: int) -> list[Record]:
    """Ask the lasso for a sensitivity of 90%, and compare the calls' intervals with the truth."""
    cohort, validation, fresh = populations.draw_for_calls(run, _generator(CALLS, run))
    keys = {
        "data": {"expression": ""},
        "outcome": {"column": "outcome"},
        "methods": ["lasso"],
        "evaluation": {"splits": SPLITS // 2},  # Each costs six fits.
        "decision": {"sensitivity": 0.9},
    }
    found = _analyse(_config(keys, run), cohort, [validation])
    assert found.model.cutoff is not None
    called = found.model.cutoff.calls(found.model.score(fresh.expression, fresh.covariates))
    observed, weight = fresh.outcome.truth(fresh.outcome)
    among = {"sensitivity": observed, "specificity": 1 - observed, "ppv": called, "npv": ~called}
    records: list[Record] = []
    for name, members in among.items():
        if weight @ members:
            truth = {name: np.average(called == observed, weights=weight * members)}
            records += _coverage(name, found.evaluation, truth)
            records += _coverage(f"{name} in validation", found.validations[0], truth)
    return records


def classes_study(run: int) -> list[Record]:
    """Analyse three simulated classes, and compare the intervals with the truth.

    Of the classes' own measures, each class's are taken in turn.
    """
    signal = list(populations.SIGNALS.values())[run % len(populations.SIGNALS)]
    cohort, validation, fresh = populations.draw(
        signal, "multiclass", _generator(CLASS_INTERVALS, run)
    )
    keys = {"data": {"expression": ""}, "outcome": {"column": "outcome"}}
    found = _analyse(_config(keys, run), cohort, [validation])
    predicted = found.model.predict(found.model.score(fresh.expression, fresh.covariates))
    code = run // len(populations.SIGNALS) % len(cohort.classes)
    outcome, one = fresh.outcome, fresh.outcome.targets()[code]
    overall = measure(outcome, outcome.truth(outcome), predicted, predicted)
    own = {
        "auc": auc(one.value, predicted[:, code], np.ones((1, len(one)))),
        "sensitivity": np.average(likeliest(predicted) == code, weights=one.value),
    }
    records: list[Record] = []
    for where, results in ("", found.evaluation), (" in validation", found.validations[0]):
        for metric, truth in overall.items():
            records += _coverage(metric + where, results, {metric: truth.item()})
        of_class = results.of_class(cohort.classes[code])
        for metric, truth in own.items():
            records += _coverage(
                f"class {metric}{where}", of_class, {metric: truth.item()}, "by_class"
            )
    return records


def _training_cohort(config: Config, folder: Path) -> Cohort:
    if not config.cohort_names:
        return load_cohort(config.cohort_settings(), folder)[0]
    members = [load_member(config.member_settings(name), folder) for name in config.cohort_names]
    return pool_members(members, config.pool_settings())[0]


def _generator(design: str, run: int) -> np.random.Generator:
    """Run i of a design is the same however many runs there are."""
    return np.random.default_rng([zlib.crc32(design.encode()), run])


def _config(keys: dict[str, Any], run: int) -> Config:
    defaults = {"methods": ["panel"], "evaluation": {"splits": SPLITS}, "seed": run}
    return validate_config(defaults | keys)


def _analyse(config: Config, cohort: Cohort, others: Sequence[Cohort]) -> Analysis:
    methods, primary = methods_of(config), config.primary_method
    scheme = RandomSplits(cohort.data, config.splitting, config.evaluation.splits)
    held_out = train_and_score(cohort, methods, dict(enumerate(scheme.splits)), config.cutoff_seed)
    results = {method.name: train(method, cohort.data) for method in methods if method.is_frozen}
    for method in methods:
        if config.decision and method.is_frozen:
            results[method.name] = _with_cutoff(config, method, results[method.name], cohort.data)
    models = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, result in results.items():
            write_model(Path(folder, name), name, result, cohort)
            models[name] = read_model(Path(folder, name))
    summary = SplitSummary(cohort, methods, scheme, [held_out])
    left_out = None
    if cohort.cohort_names:
        scored = train_and_score(cohort, methods, cohort_splits(cohort.data))
        left_out = LeftOut(cohort, methods, [scored], config.seed)
    evaluation = evaluated(summary, models, primary, config.evaluation.first, {}, left_out)
    adjusted = prepare(next(m for m in methods if m.name == FACTORS_ONLY), cohort.data)
    sound = adjusted.scaled.samples.tolist()
    validations = [
        Validation(AppliedRows(other, cohort, methods, models, primary, "training")).evaluate(
            str(index), adjusted.factors.scores, sound, config.seed
        )
        for index, other in enumerate(others)
    ]
    verdict, smallest_q = conclude(evaluation, validations), association_table(adjusted)["q"].min()
    return Analysis(verdict, evaluation, validations, results[primary].model, smallest_q)


def _with_cutoff(config: Config, method: Method, result: Result, data: Dataset) -> Result:
    assert config.decision is not None
    unseen = unseen_scores(method, result, data, config.seed)
    cutoff = frozen_cutoff(config.decision, result.model.link, data, unseen)
    return replace(result, model=replace(result.model, cutoff=cutoff))


def _coverage(
    question: str, results: Results[Any], truths: dict[str, float], table: str = "summary"
) -> Iterator[Record]:
    """Say whether the primary method's interval holds each true value, if it has an interval."""
    summary = results.frame(table).set_index("method").loc[results.facts["primary"]]
    for metric, truth in truths.items():
        low, high = summary[f"{metric}_low"], summary[f"{metric}_high"]
        if not np.isnan(low):
            yield question, bool(low <= truth <= high)


def _earlier_winners(evaluation: Results[EvaluationFacts]) -> list[str]:
    """Apply the rule of farmpipe 0.1: Nadeau and Bengio's interval, adjusted over all rows."""
    facts, metric = evaluation.facts, evaluation.facts["metrics"][0]
    values = evaluation.frame("splits").pivot(index="split", columns="method", values=metric)
    gains = values.drop(columns=BASELINE.name).sub(values[BASELINE.name], axis=0)
    if METRICS[metric].lower_is_better:
        gains = -gains
    overlap = facts["n_test"] / (populations.N_TRAINING - facts["n_test"])
    error = gains.std() * np.sqrt(1 / len(gains) + overlap)
    clears = gains.mean() > stats.t.isf(0.025 / gains.shape[1], len(gains) - 1) * error
    verdicts = evaluation.frame("verdicts")
    return [name for name in verdicts["method"][verdicts["role"] == Role.SELECTOR] if clears[name]]
