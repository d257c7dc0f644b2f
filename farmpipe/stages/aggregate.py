"""Finish the frozen models, and gather the held-out scores into the result tables."""

from collections.abc import Sequence
from pathlib import Path

from farmpipe.cohorts.gene_identity import gene_symbols, with_settled_symbols
from farmpipe.config.analysis import EvaluationSettings, SplitSettings
from farmpipe.config.decision import DecisionSettings
from farmpipe.deploy.model_file import annotate_model, copy_with_cutoff, read_model, read_models
from farmpipe.evaluation.cutoffs import frozen_cutoff
from farmpipe.evaluation.measures.resampling import RandomSplits
from farmpipe.evaluation.origins.cohort_scores import left_out_cohorts, on_all_samples
from farmpipe.evaluation.origins.split_summary import SplitSummary
from farmpipe.evaluation.study import Evaluation, Origins
from farmpipe.evaluation.subgroups import subgroups_of
from farmpipe.evaluation.tables.selection import best_substitutes
from farmpipe.methods.compared.fixed_scores import FixedScores
from farmpipe.methods.study_rows import Design
from farmpipe.storage.atomic import copy_file
from farmpipe.storage.cohorts import read_annotation, read_cohort, read_signatures
from farmpipe.storage.parquet import read_table, write_table
from farmpipe.storage.tables import EVALUATION, FIT, HELD_OUT, HELD_OUT_PREDICTIONS, RANDOM_SETS


def choose_cutoff(
    *, cohort: str, fitted: str, fit: str, model: str, decision: DecisionSettings
) -> None:
    """Write the `fitted` model again as `model`, with its cut-off."""
    data, unseen = read_cohort(cohort).data, FIT.read(fit).columns("unseen_scores")["score"]
    cutoff = frozen_cutoff(decision, read_model(fitted).model.link, data, unseen)
    copy_with_cutoff(fitted, model, cutoff)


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
    clinical: str | None,
    signatures: Sequence[str],
    design: Design,
    splitting: SplitSettings,
    settings: EvaluationSettings,
    subgroups: Sequence[str],
    panel_fit: str | None,
) -> None:
    """Write the evaluation file, and publish its tables and the models.

    With no splits there are no `batches`, `left_out` or `random`.
    """
    loaded = read_cohort(cohort)
    named = loaded.with_symbols(read_annotation(annotation))
    settled = with_settled_symbols(named)
    # The models get their genes' symbols only here, so that a new annotation refits nothing.
    for model in models:
        annotate_model(model, published / "models" / Path(model).name, settled)
    symbols = gene_symbols(loaded.genes, named.symbols)
    levels = subgroups_of(subgroups, read_table(clinical)[0], loaded) if clinical else {}
    scorer, seed = FixedScores(loaded.data), splitting.seed
    rows = design.with_signatures(read_signatures(signatures)).among(scorer.usable)
    origins = Origins(fixed=on_all_samples(loaded, rows, scorer, seed))
    sets = RANDOM_SETS.read(random) if random and rows.random.is_fitted else None
    if settings.splits:
        scheme = RandomSplits(loaded.data, splitting, settings.splits)
        summary = SplitSummary(loaded, rows.methods, scheme, map(HELD_OUT.read, batches), sets)
        origins, held_out = origins._replace(splits=summary), summary.prediction_table()
        HELD_OUT_PREDICTIONS.check(held_out)
        write_table(published / "tables/predictions.parquet", held_out)
    if left_out:
        files = map(HELD_OUT.read, left_out)
        origins = origins._replace(
            left_out=left_out_cohorts(loaded, rows.methods, files, seed, sets)
        )
    study = Evaluation(loaded, rows, read_models(models), origins, seed)
    results = study.results(settings.first, symbols, levels)
    if panel_fit:
        substitutes = best_substitutes(FIT.read(panel_fit).frame("substitutes"), symbols)
        results = EVALUATION.results({**results.tables, "substitutes": substitutes}, results.facts)
    results.publish(published / "tables")
    results.write(evaluation)
    # The summary on the terminal reads this copy, which is always that of the published report.
    copy_file(evaluation, published / "intermediate/published_evaluation.parquet")
