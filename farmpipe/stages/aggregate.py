"""Gather the batches of splits into the result tables and the evaluation file."""

from collections.abc import Mapping, Sequence

from farmpipe.cohorts.gene_identity import gene_symbols, with_settled_symbols
from farmpipe.config.analysis import EvaluationSettings, SplitSettings
from farmpipe.deploy.model_file import annotate_model, read_models
from farmpipe.evaluation.measures.resampling import RandomSplits
from farmpipe.evaluation.origins.left_out import LeftOut
from farmpipe.evaluation.origins.split_summary import SplitSummary
from farmpipe.evaluation.study import evaluated, fixed_rows, unevaluated
from farmpipe.evaluation.tables.substitutes import best_substitutes
from farmpipe.methods.base import Method
from farmpipe.storage.cohorts import read_annotation, read_cohort
from farmpipe.storage.parquet import write_table
from farmpipe.storage.tables import EVALUATION, FIT, HELD_OUT, HELD_OUT_PREDICTIONS, RANDOM_SETS
from farmpipe.storage.tsv import write_tsv


def aggregate(
    *,
    cohort: str,
    batches: Sequence[str],
    left_out: Sequence[str],
    random: str | None,
    models: Sequence[str],
    annotation: str | None,
    spreadsheets: Mapping[str, str | None],
    predictions: str | None,
    evaluation: str,
    methods: Sequence[Method],
    primary: str,
    splitting: SplitSettings,
    settings: EvaluationSettings,
    annotated: Sequence[str] = (),
    panel_fit: str | None = None,
    compared: Sequence[str] = (),
) -> None:
    """Write the evaluation file, and each table that `spreadsheets` has a path for.

    `annotated` are the paths for copies of the `models` with their genes' symbols, if wanted.
    `compared` are the fits of the rows of `compare`. With no splits there are no `batches`,
    `left_out`, `random` or `predictions`.
    """
    loaded = read_cohort(cohort)
    named = loaded.with_symbols(read_annotation(annotation))
    settled = with_settled_symbols(named)
    for source, copy in zip(models, annotated, strict=False):
        annotate_model(source, copy, settled)
    symbols = gene_symbols(loaded.genes, named.symbols)
    frozen, fits = read_models(models), [FIT.read(path) for path in compared]
    if settings.splits:
        assert random and predictions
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
        write_table(predictions, held_out)
    else:
        results = unevaluated(loaded, methods, frozen, primary, symbols, fits)
    if panel_fit:
        substitutes = best_substitutes(FIT.read(panel_fit).frame("substitutes"), symbols)
        results = EVALUATION.results({**results.tables, "substitutes": substitutes}, results.facts)
    for name, path in spreadsheets.items():
        if path:
            write_tsv(path, results.columns(name))
    results.write(evaluation)
