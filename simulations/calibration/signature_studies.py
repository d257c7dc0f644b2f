"""Studies of published signatures, of subgroups, and of the size that a validation needs."""

from dataclasses import replace

import numpy as np

from farmpipe.config.root import Config
from farmpipe.core.cohort import Cohort
from farmpipe.core.gene_lists import GeneLists, ListedGene
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.stages.match_compared import with_subject
from simulations.calibration import null_designs, populations, rival_designs, studies
from simulations.calibration.null_designs import Sources
from simulations.calibration.studies import Record

NULL_DESIGNS = {
    f"{design}, signatures": design
    for design in (
        *("Small", "Few events", "Groups", "Missing covariates", "Survival", "Three cohorts"),
        *("Five cohorts", "Small batches", "Logged depth", "Drift"),
    )
}
SAME_EFFECT, SIZED_VALIDATION = "The same effect in each level", "Validation of the stated size"

_SETS, _SET_SIZES = 200, (3, 60)
_LEVEL_SHARES = (0.5, 0.3, 0.2)
_SCORE_SDS = (0.5, 0.7, 1.0)
"""Of the true score, in SDs of the outcome's noise. They give AUCs of about 0.73 to 0.85."""
_VALIDATIONS = 5
"""Of each study. They come from its fresh samples, so they cannot be too large."""


def null_study(sources: Sources, name: str, run: int) -> list[Record]:
    """Test one random set of genes by its mean z-score, and then 200, against a random outcome."""
    design, rng = NULL_DESIGNS[name], studies.generator(name, run)
    draw = (null_designs.DESIGNS | rival_designs.DESIGNS)[design](sources, run, rng)
    keys = {"methods": [], "compare": [{"name": "one", "genes": ["g"], "score": "mean"}]}
    config, cohort, others = studies.loaded(draw, keys, run)
    sets = {f"set_{index}": _random_set(cohort, rng) for index in range(_SETS)}
    one = {"one": GeneLists(signatures={"one": sets["set_0"]})}
    found = studies.analyse(config, cohort, others, one, _random_levels(cohort, rng))
    verdict, ratios = found.verdict, found.evaluation.frame("ratios")
    records = [
        ("one", verdict.finding),
        ("one confirmed", verdict.validation["0"] == "confirmed"),
        ("interaction", bool(verdict.subgroups.holds)),
    ]
    if draw.is_noise or design in null_designs.DESIGNS:
        records.append(("ratio", bool(ratios["p"].iloc[-1] < 0.05)))
    if draw.is_noise and verdict.low is not None and verdict.high is not None:
        chance = METRICS[verdict.metric].chance or 0.0
        records.append(("covers chance", verdict.low <= chance <= verdict.high))
    entry = {"name": "many", "sets": "sets.gmt", "score": "mean"}
    config = Config.model_validate(config.model_dump() | {"compare": [entry]})
    many = {"many": with_subject(GeneLists(signatures=sets), "many", "many", cohort.data)}
    verdict = studies.analyse(config, cohort, [], many).verdict
    return [*records, ("many", verdict.finding), ("any of many", bool(verdict.signatures.holding))]


def same_effect_study(run: int) -> list[Record]:
    """Test an interaction where the levels differ in risk, and not in the score's effect."""
    rng, kind = studies.generator(SAME_EFFECT, run), populations.KINDS[run % len(populations.KINDS)]
    cohort, genes, levels = populations.with_levels(kind, _LEVEL_SHARES, rng)
    subgroups = {"arm": {str(level): levels == level for level in range(len(_LEVEL_SHARES))}}
    listed = tuple(ListedGene("", (gene,), 1.0) for gene in genes)
    config = studies.config_of({"compare": [{"name": "fixed", "genes": {"g": 1}}]}, run)
    lists = {"fixed": GeneLists(signatures={"fixed": listed})}
    table = studies.analyse(config, cohort, [], lists, subgroups).evaluation.frame("subgroups")
    p_values = table.groupby("method")["interaction_p"].first()
    return [(f"{method} differs", bool(p < 0.05)) for method, p in p_values.items()]


def sized_validation_study(run: int) -> list[Record]:
    """Validate a fixed score in cohorts of the size that a large study of it states.

    A study of 1,000 samples estimates the gain closely, so the true gain is the assumed one.
    """
    rng = studies.generator(SIZED_VALIDATION, run)
    kind, turn = populations.KINDS[run % len(populations.KINDS)], run // len(populations.KINDS)
    has_covariate = turn % 2 == 1
    cohort, genes = populations.large(kind, _SCORE_SDS[turn % len(_SCORE_SDS)], has_covariate, rng)
    training, fresh = np.split(np.arange(len(cohort.data)), [1000])
    keys = {"methods": [], "compare": [{"name": "fixed", "genes": {"g": 1}}]}
    config = studies.config_of(keys | {"covariates": cohort.coding.terms}, run)
    listed = tuple(ListedGene("", (gene,), 1.0) for gene in genes)
    lists = {"fixed": GeneLists(signatures={"fixed": listed})}
    size = studies.analyse(config, _part(cohort, training), [], lists).verdict.validation_size
    if size is None or size.samples * _VALIDATIONS > len(fresh):
        return []
    others = [
        _part(cohort, rows)
        for rows in fresh[: size.samples * _VALIDATIONS].reshape(_VALIDATIONS, -1)
    ]
    statuses = studies.analyse(config, _part(cohort, training), others, lists).verdict.validation
    question = f"{kind}, with a covariate" if has_covariate else kind
    return [(question, status == "confirmed") for status in statuses.values()]


def _part(cohort: Cohort, rows: np.ndarray) -> Cohort:
    return replace(
        cohort, data=cohort.data.take(rows), samples=[cohort.samples[row] for row in rows]
    )


def _random_set(cohort: Cohort, rng: np.random.Generator) -> tuple[ListedGene, ...]:
    rows = rng.choice(len(cohort.genes), rng.integers(*_SET_SIZES), replace=False)
    return tuple(ListedGene("", (row,), 1.0) for row in rows.tolist())


def _random_levels(cohort: Cohort, rng: np.random.Generator) -> dict[str, dict[str, np.ndarray]]:
    """Return two columns that give each patient one of two levels, and one of three."""
    patients = cohort.data.group_codes()
    columns = {}
    for count in 2, 3:
        levels = rng.integers(count, size=patients.max() + 1)[patients]
        columns[f"column_{count}"] = {str(level): levels == level for level in range(count)}
    return columns
