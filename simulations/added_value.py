"""How often the panel is said to add to a published score: python -m simulations.added_value RUNS.

The genes are real, from the leukemia example, and the outcomes are simulated.
"""

import sys
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pandas as pd

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.core.arrays import Floats
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.gene_lists import ListedGene
from farmpipe.core.outcomes import Binary, Continuous, Outcome, Survival
from farmpipe.evaluation.judge.added_value import added_to_score
from farmpipe.evaluation.judge.judgement import judge
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.evaluation.measures.resampling import RandomSplits
from farmpipe.evaluation.origins.cohort_scores import on_all_samples
from farmpipe.evaluation.origins.split_summary import SplitSummary
from farmpipe.methods.compared.fixed_scores import FixedScores
from farmpipe.methods.compared.rows import Signature
from farmpipe.methods.held_out import train_and_score
from farmpipe.methods.references import BASELINE, RandomGenes
from farmpipe.methods.registry import selector
from farmpipe.methods.run import train
from farmpipe.methods.study_rows import StudyRows

GENES, PUBLISHED, TRAINING, SPLITS = 500, 10, 80, 10
"""The other 48 samples validate."""
DESIGNS = {"Random outcome": (0, 0), "Published score alone": (1.5, 0), "A further gene": (1, 1.5)}
"""The effect per SD of the published score, and of a gene that it lacks."""
SETTINGS = AnalysisSettings.model_validate(
    {"tuning": {"folds": 5}, "evaluation": {"test_size": 20}}
)


def study(matrix: Floats, design: str, run: int) -> tuple[float, float]:
    """Return whether the panel adds on held-out samples, and in validation."""
    rng = np.random.default_rng([list(DESIGNS).index(design), run])
    n = matrix.shape[1]
    genes = matrix[rng.choice(len(matrix), GENES, replace=False)]
    weights = rng.choice([-1.0, 1.0], PUBLISHED)
    scores = np.array([weights @ genes[:PUBLISHED], genes[-1]])
    signal = DESIGNS[design] @ ((scores.T - scores.mean(axis=1)) / scores.std(axis=1)).T
    data, order = Dataset(genes, _outcome(signal, run, rng), np.empty((0, n))), rng.permutation(n)
    old, new = data.split(order[:TRAINING], order[TRAINING:])
    listed = tuple(ListedGene("", (row,), weight) for row, weight in enumerate(weights))
    methods = [selector("panel", SETTINGS), Signature(name="theirs", label="", listed=listed)]
    cohort = Cohort(old, list(map(str, range(GENES))), list(map(str, range(TRAINING))))
    scheme = RandomSplits(old, SETTINGS.splitting, SPLITS)
    batch = train_and_score(cohort, methods, dict(enumerate(scheme.splits)))
    study_rows = StudyRows([*methods, BASELINE], "panel", RandomGenes(size=0, seed=0, sets=0))
    fixed = on_all_samples(cohort, study_rows, FixedScores(old), seed=run)
    assert fixed is not None
    held_out = SplitSummary(cohort, methods, scheme, [batch]).held_out()
    table = judge(replace(held_out, fixed=fixed.held_out()), study_rows, "").tables["compare"]
    rows, truth = np.arange(len(new)), new.outcome.truth(new.outcome)
    ours, theirs = (
        Predictions(np.zeros_like(rows), rows, *truth, **train(method, old).breakdown(new))
        for method in methods
    )
    return table["adds"].item(), added_to_score(ours, theirs, new, inflation=1)[1].adds()


def _outcome(signal: Floats, run: int, rng: np.random.Generator) -> Outcome:
    """The runs take the three kinds in turn."""
    n = len(signal)
    event, censoring = rng.exponential(np.exp(-signal)), rng.exponential(2, n)
    kinds: list[Outcome] = [
        Binary(1.0 * (signal + rng.logistic(size=n) > 0)),
        Continuous(signal + rng.normal(size=n)),
        Survival(1.0 * (event < censoring), np.minimum(event, censoring), horizon=0.5),
    ]
    return kinds[run % len(kinds)]


def main(runs: str) -> None:
    path = files("farmpipe.examples") / "leukemia/expression.tsv.gz"
    matrix = pd.read_csv(str(path), sep="\t", index_col=0).to_numpy(np.float32)
    for design in DESIGNS:
        adds = np.sum([study(matrix, design, run) for run in range(int(runs))], axis=0)
        print(f"{design}: {adds[0]} of {runs} held out, {adds[1]} in validation", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
