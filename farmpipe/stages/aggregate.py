"""Finish the frozen models, and gather the held-out scores into the result tables."""

from collections.abc import Sequence
from pathlib import Path

from farmpipe.cohorts.gene_identity import gene_symbols, with_settled_symbols
from farmpipe.config.analysis import EvaluationSettings, SplitSettings
from farmpipe.config.decision import DecisionSettings
from farmpipe.deploy.model_file import annotate_model, copy_with_cutoff, read_model, read_models
from farmpipe.evaluation.cutoffs import frozen_cutoff
from farmpipe.evaluation.measures.resampling import RandomSplits
from farmpipe.evaluation.origins.left_out import LeftOut
from farmpipe.evaluation.origins.split_summary import SplitSummary
from farmpipe.evaluation.study import evaluated, fixed_rows, unevaluated
from farmpipe.evaluation.tables.substitutes import best_substitutes
from farmpipe.methods.registry import StoredMethod
from farmpipe.storage.atomic import copy_file
from farmpipe.storage.cohorts import read_annotation, read_cohort
from farmpipe.storage.parquet import write_table
from farmpipe.storage.tables import EVALUATION, FIT, HELD_OUT, HELD_OUT_PREDICTIONS, RANDOM_SETS


def choose_cutoffs(
    *,
    cohort: str,
    fitted: Sequence[str],
    fits: Sequence[str],
    models: Sequence[str],
    decision: DecisionSettings,
) -> None:
    """Write each of the `fitted` models to its place in `models`, with its cut-off."""
    data = read_cohort(cohort).data
    for source, fit, path in zip(fitted, fits, models, strict=True):
        unseen = FIT.read(fit).columns("unseen_scores")["score"]
        cutoff = frozen_cutoff(decision, read_model(source).model.link, data, unseen)
        copy_with_cutoff(source, path, cutoff)


def aggregate(
    *,
    cohort: str,
    batches: Sequence[str],
    left_out: Sequence[str],
    random: str | None,
    models: Sequence[str],
    annotation: str | None,
    published: Path,
    evaluation: str,
    methods: Sequence[StoredMethod],
    primary: str,
    splitting: SplitSettings,
    settings: EvaluationSettings,
    panel_fit: str | None,
    compared: Sequence[str],
) -> None:
    """Write the evaluation file, and publish its tables and the models.

    `compared` are the fits of the rows of `compare`. With no splits there are no `batches`,
    `left_out` or `random`.
    """
    loaded = read_cohort(cohort)
    named = loaded.with_symbols(read_annotation(annotation))
    settled = with_settled_symbols(named)
    # The models get their genes' symbols only here, so that a new annotation refits nothing.
    for model in models:
        annotate_model(model, published / "models" / Path(model).name, settled)
    symbols = gene_symbols(loaded.genes, named.symbols)
    frozen, fits = read_models(models), [FIT.read(path) for path in compared]
    if settings.splits:
        assert random
        scheme = RandomSplits(loaded.data, splitting, settings.splits)
        sets, fixed = RANDOM_SETS.read(random), fixed_rows(fits, loaded.data)
        summary = SplitSummary(loaded, methods, scheme, map(HELD_OUT.read, batches), sets, fixed)
        others = None
        if loaded.cohort_names:
            others = LeftOut(
                loaded, methods, map(HELD_OUT.read, left_out), splitting.seed, sets, fixed
            )
        results = evaluated(summary, frozen, primary, settings.first, symbols, others, fits)
        held_out = summary.prediction_table()
        HELD_OUT_PREDICTIONS.check(held_out)
        write_table(published / "tables/predictions.parquet", held_out)
    else:
        results = unevaluated(loaded, methods, frozen, primary, symbols, fits)
    if panel_fit:
        substitutes = best_substitutes(FIT.read(panel_fit).frame("substitutes"), symbols)
        results = EVALUATION.results({**results.tables, "substitutes": substitutes}, results.facts)
    results.publish(published / "tables")
    results.write(evaluation)
    # The summary on the terminal reads this copy, which is always that of the published report.
    copy_file(evaluation, published / "intermediate/published_evaluation.parquet")
