"""The two ways to score whole cohorts: by models of the other cohorts, and by fixed weights."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Outcome
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.evaluation.measures.predictions import Predictions, arrays_of, gathered
from farmpipe.evaluation.measures.random_sets import check_enough_to_draw, stored_scores
from farmpipe.evaluation.measures.resampling import Percentiles, PooledBootstrap
from farmpipe.evaluation.origins.by_cohort import ByCohort, CohortScores
from farmpipe.methods.base import Method
from farmpipe.methods.compared.fixed_scores import FixedScores, per_sd
from farmpipe.methods.compared.rows import Comparator
from farmpipe.methods.random_genes import RandomSets
from farmpipe.methods.references import BASELINE, RANDOM_GENES
from farmpipe.methods.study_rows import StudyRows
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import OWN_SIZE, HeldOutFacts, RandomFacts


def left_out_cohorts(
    cohort: Cohort,
    methods: Sequence[Method],
    files: Iterable[Results[HeldOutFacts]],
    seed: int,
    random: Results[RandomFacts] | None = None,
) -> ByCohort:
    """`files` hold the methods on each of `cohort_splits`, numbered by the cohort's code."""
    stored, outcome = gathered(files), cohort.data.outcome
    methods = [method for method in methods if method.name in stored["predictions"]]
    predictions = {
        method.name: _in_sds(rows, outcome)
        for method in methods
        if len(rows := stored["predictions"][method.name])
    }

    def size(method: str, code: int) -> float:
        if random and method == RANDOM_GENES:
            return random.columns("sizes")["size"].min()
        return stored["sizes"][method].set_index(["split", "limit"])["size"][code, OWN_SIZE]

    sets = stored_scores(random, "left_out", outcome) if random else {}
    metrics, pooling = outcome.ranking_metrics, PooledBootstrap()
    scores = CohortScores("left-out cohorts", methods, predictions, sets, size, metrics, pooling)
    return ByCohort(cohort, scores, seed)


def _in_sds(rows: pd.DataFrame, outcome: Outcome) -> Predictions:
    """Give each cohort's gene scores in SDs, since each had a model of its own."""
    columns = arrays_of(rows, outcome)
    scores = pd.DataFrame(columns["gene_score"])
    spread = scores.groupby(columns["split"]).transform("std").replace(0, 1)
    columns["gene_score"] = (scores / spread).to_numpy().reshape(columns["score"].shape)
    observed, weight = (part[columns["sample"]] for part in outcome.truth(training=outcome))
    return Predictions(observed=observed, weight=weight, **columns)


def on_all_samples(
    cohort: Cohort, rows: StudyRows, scorer: FixedScores, seed: int
) -> ByCohort | None:
    """Score all samples by each fixed row that has genes here. `rows` has the usable ones alone."""
    data, scored = cohort.data, [row for row in rows.fixed if row.measured]
    if not scored:
        return None
    scores = {row.name: scorer.of(row) for row in scored} | {BASELINE.name: np.zeros(len(data))}
    sizes = {row.name: len(row.measured) for row in scored}
    sizes |= {BASELINE.name: 0, RANDOM_GENES: rows.random.size}
    random: dict[int, list[Floats]] = {}
    subject = next((row for row in scored if row.name == rows.primary), None)
    if subject and rows.random.sets:
        with suppress(InputError):
            random = _random_scores(cohort, subject, rows, scorer)
    truth = data.outcome.truth(training=data.outcome)
    given = CohortScores(
        "all samples",
        [*scored, BASELINE],
        {name: _of_all_samples(score, data, *truth) for name, score in scores.items()},
        random,
        lambda method, _: sizes[method],
        [name for name in data.outcome.ranking_metrics if METRICS[name].chance is not None],
        Percentiles(),
    )
    return ByCohort(cohort, given, seed)


def _random_scores(
    cohort: Cohort, subject: Comparator, rows: StudyRows, scorer: FixedScores
) -> dict[int, list[Floats]]:
    usable = np.flatnonzero(scorer.usable)
    check_enough_to_draw(rows.random.size, len(usable), cohort)
    sets = RandomSets(rows.random, len(cohort.genes)).among(usable)
    scores = [scorer.of_other_genes(subject, genes) for genes in sets]
    members = cohort.data.outcome.cohort_rows()
    return {code: [score[samples] for score in scores] for code, samples in members.items()}


def _of_all_samples(score: Floats, data: Dataset, observed: Floats, weight: Floats) -> Predictions:
    """A fixed score has no intercept, so it stands for its own prediction."""
    zeros, cohorts = np.zeros(len(data)), data.outcome.cohorts
    return Predictions(
        split=zeros.astype(np.int64) if cohorts is None else cohorts,
        sample=np.arange(len(data)),
        observed=observed,
        weight=weight,
        score=score,
        predicted=score,
        typical=zeros,
        gene_score=per_sd(score, data.outcome),
        high_risk=zeros.astype(bool),
    )
