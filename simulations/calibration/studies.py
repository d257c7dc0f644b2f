"""Run one study in this process, with the pipeline's own functions, and record what it claims."""

import tempfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from farmpipe.cohorts.audit.hurdles import with_rivals
from farmpipe.cohorts.loading import load_cohort, load_member
from farmpipe.cohorts.outcome_cohorts import OutcomeCohorts
from farmpipe.cohorts.pooling import pool_members
from farmpipe.cohorts.validation import load_validation_cohort
from farmpipe.config.outcomes import SeveralOutcomes, validate_study
from farmpipe.config.reading import validate_config
from farmpipe.config.root import Config
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.model import Model
from farmpipe.core.fits.result import Result
from farmpipe.core.gene_lists import GeneLists
from farmpipe.core.links import likeliest
from farmpipe.deploy.model_file import read_model, write_model
from farmpipe.deploy.refitting import refit_and_score
from farmpipe.evaluation.claims.outcomes import corrections
from farmpipe.evaluation.claims.verdict import Verdict, conclude
from farmpipe.evaluation.cutoffs import frozen_cutoff
from farmpipe.evaluation.judge.ratios import Subgroups
from farmpipe.evaluation.measures.metrics import auc, measure
from farmpipe.evaluation.measures.resampling import RandomSplits
from farmpipe.evaluation.origins.applied_rows import AppliedRows
from farmpipe.evaluation.origins.cohort_scores import left_out_cohorts, on_all_samples
from farmpipe.evaluation.origins.split_summary import SplitSummary
from farmpipe.evaluation.splits import cohort_splits
from farmpipe.evaluation.study import Evaluation, Origins
from farmpipe.evaluation.validation import Validation
from farmpipe.inference.association import association_table
from farmpipe.methods.base import Method
from farmpipe.methods.compared.fixed_scores import FixedScores
from farmpipe.methods.compared.rows import Comparator
from farmpipe.methods.held_out import train_and_score
from farmpipe.methods.references import BASELINE, FACTORS_ONLY
from farmpipe.methods.run import prepare, train
from farmpipe.methods.study_rows import Design, job_rows
from farmpipe.methods.unseen_scores import unseen_scores
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import EvaluationFacts, ValidationFacts
from simulations.calibration import null_designs, populations, rival_designs
from simulations.calibration.null_designs import Draw, Sources

SPLITS = 20
VALIDATION_SIZES = "Validation sizes"
CALLS = "Calls"
MANY_OUTCOMES = f"{null_designs.OUTCOMES} outcomes"
CLASS_INTERVALS = "Three classes"
BESIDE_RIVALS, WITH_COVARIATES = "Weak, beside rivals", "Weak, with covariates and 30 events"

_DEFAULTS = {"methods": ["panel"], "evaluation": {"splits": SPLITS}}

Record = tuple[str, bool]
"""A question about one study, and its answer."""


class Analysis(NamedTuple):
    verdict: Verdict
    evaluation: Results[EvaluationFacts]
    validations: list[Results[ValidationFacts]]
    model: Model
    """The primary method's, on all training samples, or the baseline's if it has none."""
    smallest_q: float


def null_study(sources: Sources, design: str, run: int) -> list[Record]:
    """Analyse one cohort of a null design, from its files."""
    make = (null_designs.DESIGNS | rival_designs.DESIGNS).get(design, null_designs.validation_sizes)
    draw = make(sources, run, generator(design, run))
    config, cohort, others = loaded(draw, {}, run)
    found = analyse(config, cohort, others)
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
    effects = found.evaluation.frame("effects").drop_duplicates("method").set_index("method")
    # Beside a rival, the score does follow the outcome, and that regression is right to say so.
    if found.verdict.primary in effects.index and (draw.is_noise or design in null_designs.DESIGNS):
        records.append(("score significant", bool(effects["p"][found.verdict.primary] < 0.05)))
    return records


def outcomes_study(sources: Sources, run: int) -> list[Record]:
    """Say whether any of a study's many random outcomes has a finding, once corrected."""
    draw = null_designs.many_outcomes(sources, run, generator(MANY_OUTCOMES, run))
    with tempfile.TemporaryDirectory() as name:
        keys = _DEFAULTS | {"seed": run} | draw.write(Path(name))
        study = validate_study(keys)
        assert isinstance(study, SeveralOutcomes)
        cohorts = OutcomeCohorts(study, Path(name))
        each = {target.name: cohorts.load(target) for target in cohorts.targets}
    evaluations = {
        name: analyse(outcome.config, outcome.training[0], []).evaluation
        for name, outcome in each.items()
    }
    corrected = corrections({name: found.facts["p"] for name, found in evaluations.items()})
    verdicts = (conclude(evaluations[name], [], correction=corrected[name]) for name in each)
    return [
        ("finding", any(verdict.finding for verdict in verdicts)),
        ("uncorrected", any(conclude(found, []).finding for found in evaluations.values())),
    ]


def power_study(design: str, run: int) -> list[Record]:
    """Say whether a weak signal is found. Beside rivals, the cohorts are those of `Weak`."""
    keys: dict[str, Any] = {}
    if design == BESIDE_RIVALS:
        kind, rng = populations.KINDS[run % len(populations.KINDS)], generator("Weak", run)
        cohort = populations.draw(populations.SIGNALS["Weak"], kind, rng)[0]
        cohort = populations.beside_rivals(cohort, run, rng)
    else:
        kind = "survival" if run % 2 else "binary"
        cohort = populations.with_covariates(kind, generator(design, run))
        keys["covariates"] = cohort.coding.terms
    verdict = analyse(config_of(keys, run), cohort, []).verdict
    beaten = (gain for name, gain in verdict.gains.items() if name not in verdict.hurdles)
    return [("finding", verdict.finding), ("gains", all((gain.low or 0) > 0 for gain in beaten))]


def simulated_study(signal: str, run: int) -> list[Record]:
    """Analyse one simulated cohort, and compare its intervals with the truth."""
    kind = populations.KINDS[run % len(populations.KINDS)]
    rng = generator(signal, run)
    cohort, validation, fresh = populations.draw(populations.SIGNALS[signal], kind, rng)
    found = analyse(config_of({}, run), cohort, [validation])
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
    return records


def calls_study(run: int) -> list[Record]:
    """Ask the lasso for a sensitivity of 90%, and compare the calls' intervals with the truth."""
    cohort, validation, fresh = populations.draw_for_calls(run, generator(CALLS, run))
    keys = {
        "methods": ["lasso"],
        "evaluation": {"splits": SPLITS // 2},  # Each costs six fits.
        "decision": {"sensitivity": 0.9},
    }
    found = analyse(config_of(keys, run), cohort, [validation])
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
        signal, "multiclass", generator(CLASS_INTERVALS, run)
    )
    found = analyse(config_of({}, run), cohort, [validation])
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


def loaded(draw: Draw, keys: dict[str, Any], run: int) -> tuple[Config, Cohort, list[Cohort]]:
    """Write a draw's files, and read its training and validation cohorts from them."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = config_of(draw.write(folder) | keys, run)
        cohort = _training_cohort(config, folder)
        others = [
            load_validation_cohort(config.validation_settings(entry.name), cohort, folder)[0]
            for entry in config.validation
        ]
    return config, cohort, others


def _training_cohort(config: Config, folder: Path) -> Cohort:
    if not config.cohort_names:
        return load_cohort(config.cohort_settings(), folder)[0]
    members = [load_member(config.member_settings(name), folder) for name in config.cohort_names]
    return pool_members(members, config.pool_settings())[0]


def generator(design: str, run: int) -> np.random.Generator:
    """Run i of a design is the same however many runs there are."""
    return np.random.default_rng([zlib.crc32(design.encode()), run])


def config_of(keys: dict[str, Any], run: int) -> Config:
    """A simulated cohort is read from no file, so its file and column only have to be named."""
    unread = {"data": {"expression": ""}, "outcome": {"column": "outcome"}}
    return validate_config(unread | _DEFAULTS | {"seed": run} | keys)


def analyse(
    config: Config,
    cohort: Cohort,
    others: Sequence[Cohort],
    compared: Mapping[str, GeneLists] = {},
    subgroups: Subgroups | None = None,
) -> Analysis:
    design = Design.of(config)
    scorer = FixedScores(cohort.data)
    rows = design.with_signatures(compared)
    rows = rows._replace(usual_random=design.random.model_copy(update={"sets": 0}))
    fitted = [
        row for m in design.methods for row in job_rows([m], compared.get(m.name, GeneLists()))
    ]
    methods, primary = fitted, rows.primary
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
    usable = rows.among(scorer.usable)
    origins = Origins(
        SplitSummary(cohort, usable.methods, scheme, [held_out]),
        fixed=on_all_samples(cohort, usable, scorer, config.seed),
    )
    if cohort.cohort_names:
        scored = train_and_score(cohort, methods, cohort_splits(cohort.data))
        origins = origins._replace(
            left_out=left_out_cohorts(cohort, methods, [scored], config.seed)
        )
    study = Evaluation(cohort, usable, models, origins, config.seed)
    evaluation = study.results(config.evaluation.first, {}, subgroups)
    adjusted = prepare(next(m for m in methods if m.name == FACTORS_ONLY), with_rivals(cohort.data))
    sound = adjusted.scaled.samples.tolist()
    validations = []
    for index, other in enumerate(others):
        scorer = FixedScores(other.data, cohort.data)
        shared = rows.among(scorer.usable)
        to_refit = [row for row in methods if isinstance(row, Comparator)]
        refits = [refit_and_score(to_refit, cohort, other, "training")] if to_refit else []
        applied = AppliedRows(other, cohort, shared, models, "training", refits)
        validation = Validation(applied, on_all_samples(other, shared, scorer, config.seed))
        validations.append(
            validation.evaluate(str(index), adjusted.factors.scores, sound, config.seed)
        )
    verdict, smallest_q = conclude(evaluation, validations), association_table(adjusted)["q"].min()
    return Analysis(
        verdict,
        evaluation,
        validations,
        results.get(primary, results[BASELINE.name]).model,
        smallest_q,
    )


def _with_cutoff(config: Config, method: Method, result: Result, data: Dataset) -> Result:
    assert config.decision is not None
    unseen = unseen_scores(method, result, data, config.seed)
    cutoff = frozen_cutoff(config.decision, result.model.link, data, unseen)
    return replace(result, model=replace(result.model, cutoff=cutoff))


def _coverage(
    question: str,
    results: Results[Any],
    truths: dict[str, float],
    table: str = "summary",
    method: str = "",
) -> Iterator[Record]:
    """Say whether a method's interval, if any, holds each true value. By default the primary's."""
    summary = results.frame(table).set_index("method").loc[method or results.facts["primary"]]
    for metric, truth in truths.items():
        low, high = summary[f"{metric}_low"], summary[f"{metric}_high"]
        if not np.isnan(low):
            yield question, bool(low <= truth <= high)
