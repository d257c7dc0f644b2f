"""The declaration of every result table, and of the facts that are stored beside them.

A declaration checks a table and never changes it. One that is `Published` also becomes a file in
`results/tables/`, whose columns docs/outputs.md explains.
"""

from typing import Literal, TypedDict

from farmpipe.storage.schema import FileSchema, Published, TableSchema

OWN_SIZE = 0
"""The `limit` of the model whose size the method chose itself."""
TREAT_ALL = "treat_all"
"""Stands as a method in the table of decision curves."""

_METRIC = "(auc|accuracy|balanced_accuracy|log_loss|brier|rmse|r2|c_index|correlation)"
_METRIC_WITH_INTERVAL = f"{_METRIC}(_low|_high)?"
_CALLS = "(sensitivity|specificity|ppv|npv)(_low|_high)?|prevalence"
_LINE = "(intercept|slope)(_low|_high)?"
_SUBSTITUTES = "gene substitute correlation agreement cost cost_without"
_PREDICTED = "(score|probability)(_.+)?|survival_probability|risk_group|calibration"


class FactorFacts(TypedDict):
    n_factors: int
    estimate: int
    """The eigen-ratio's K̂, which `n_factors` is unless the config sets a number."""
    genes: int
    samples: list[int]
    """The positions of those that have scores: all, unless faulty arrays were set aside."""


FACTORS = FileSchema[FactorFacts](
    {
        "spectrum": TableSchema("component eigenvalue share ratio"),
        "scores": TableSchema("", r"factor_\d+"),
        "loadings": TableSchema("", r"factor_\d+"),
        "correlations": TableSchema("correlation before after"),
    }
)


class FitFacts(TypedDict):
    method: str
    notes: list[str]


FIT = FileSchema[FitFacts](
    {
        "cv": TableSchema("lambda size loss se chosen"),
        "path": TableSchema("lambda gene coefficient"),
        "irrepresentable": TableSchema("before after"),
        "blend": TableSchema("fit components genes loss weight"),
        "substitutes": TableSchema(_SUBSTITUTES),
        "posterior_by_size": TableSchema("size log_posterior probability chosen"),
        "competing_models": TableSchema("rank size log_posterior probability"),
        "competing_genes": TableSchema("rank gene"),
        "hyperparameters": TableSchema("name value"),
        "patients": TableSchema("effective_samples"),
        "inclusion": TableSchema("gene probability lowest highest"),
        "sampling": TableSchema("chains steps"),
        "unseen_scores": TableSchema("score"),
    }
)
"""What explains one method's fit to the whole cohort."""


class AssociationFacts(TypedDict):
    test: str
    effect: str
    notes: list[str]


_DIRECTIONS = TableSchema("cohort gene sign")

ASSOCIATION = FileSchema[AssociationFacts](
    {
        "association": Published(
            "gene effect z p q kept_by_map unadjusted_effect unadjusted_z", "symbol"
        ),
        "directions": _DIRECTIONS,
    }
)


class GeneSetFacts(TypedDict):
    method: str
    """Whose score was tested."""
    summary: str
    """A sentence on how many sets could be tested."""


GENE_SETS = FileSchema[GeneSetFacts](
    {"gene_sets": Published("target set genes direction effect p q")}
)


class EvidenceFacts(TypedDict):
    chains: int
    notes: list[str]


EVIDENCE = FileSchema[EvidenceFacts](
    {
        "probabilities": TableSchema("gene probability"),
        "sets": TableSchema("set probability agreed"),
        "members": TableSchema("set gene"),
    }
)
"""Every credible set, the most probable first. `evidence.fdr` decides later which are reported."""

ASSUMPTIONS = TableSchema("cohort subject assumed setting")
"""`results/tables/assumptions.tsv`."""

CHECKLIST = TableSchema("item topic where")
"""`results/tables/checklist.tsv`."""

GENES = TableSchema(
    "gene symbol probability credible_set set_probability q effect selected_by",
    "frequency_.+|direction(_.+)?",
)
"""`results/tables/genes.tsv`."""


class HeldOutFacts(TypedDict):
    methods: list[str]
    """The column `method` holds positions in this list."""


HELD_OUT = FileSchema[HeldOutFacts](
    {
        "predictions": TableSchema(
            "method split sample score predicted typical gene_score high_risk"
        ),
        "limited": TableSchema("method split limit score predicted"),
        "sizes": TableSchema("method split limit size genes_to_measure"),
        "selected": TableSchema("method split gene"),
        "call_scores": TableSchema("method split sample score"),
    }
)
"""A batch of splits. `limited` has the samples of `predictions`, in order, for each limit."""


class RandomFacts(TypedDict):
    sets: int


RANDOM_SETS = FileSchema[RandomFacts](
    {
        "splits": TableSchema("split score"),
        "left_out": TableSchema("split score"),
        "sizes": TableSchema("split limit size genes_to_measure"),
        "in_turn": TableSchema("turn score predicted"),
    }
)
"""The test samples' scores, by one set after another.

`in_turn` has the scores behind the row's own values. Each turn gives every split one of the sets.
"""


class RefitFacts(TypedDict):
    sizes: dict[str, dict[str, int]]
    """By each row that has scores."""
    ranks_only: bool
    """Whether those lack the intercept of the cohort's platform."""
    reasons: dict[str, str]
    """Why each other row has none."""


REFIT = FileSchema[RefitFacts](
    {
        "breakdown": TableSchema("method sample score predicted typical gene_score high_risk"),
        "predictions": TableSchema("method sample", _PREDICTED),
    }
)
"""The rows of one entry of `compare` in a validation cohort, before any outlier is set aside."""

Basis = Literal["random splits", "left-out cohorts", "all samples", "validation", "none"]
"""Where the scores that are judged come from."""

_DIFFERENCES = "method reference metric difference low high"
_EFFECTS = "method term estimate low high p", "proportional_p"
_COMPARISON = {
    "compare": Published(
        "method genes_listed genes_missing metric gain gain_low gain_high "
        "effect effect_low effect_high p adds missing reversed"
    ),
    "differences": TableSchema(_DIFFERENCES),
    "verdicts": TableSchema("method role reference metric gain low high clears p", "hurdle_p"),
    "alternatives": TableSchema("method gain low high adjusted_low"),
    "patients": TableSchema("method sample observed predicted"),
    "by_class": Published("method class samples", f"{_METRIC_WITH_INTERVAL}|{_CALLS}|{_LINE}"),
    "confusion": Published("method observed predicted samples share", beside="by_class"),
    "calibration": TableSchema("method predicted observed low high samples"),
    "calibration_line": TableSchema(
        "method intercept intercept_low intercept_high slope slope_low slope_high"
    ),
    "roc": TableSchema("method false_positive_rate true_positive_rate"),
    "decision": TableSchema("method threshold net_benefit"),
    "kaplan_meier": TableSchema("method cohort group time survival low high"),
    "censored": TableSchema("method cohort group time"),
    "at_risk": TableSchema("method cohort group time count"),
    "risk_groups": TableSchema("method cohort n_low n_high hazard_ratio low high p by_median"),
    "ratios": TableSchema("method cohort adjusted ratio low high p q"),
    "scores": TableSchema("method sample cohort basis score gene_score observed", "time"),
    "ranking": Published(
        "method genes_listed genes_missing metric estimate low high "
        "ratio ratio_low ratio_high p q holds"
    ),
    "subgroups": Published(
        "method column level samples ratio low high interaction_p", _METRIC_WITH_INTERVAL
    ),
    "effects": TableSchema(*_EFFECTS),
}
"""What the splits and a validation cohort both give."""


class ComparisonFacts(TypedDict):
    methods: list[str]
    primary: str
    metrics: list[str]
    horizon: float | None
    weighted: bool
    """Whether the metrics at the horizon are weighted for censoring."""
    has_batches: bool
    notes: list[str]
    warnings: list[str]
    """For the first screen."""
    hurdles: dict[str, str]
    """By reference row: the depth or the technical columns that a finding must survive."""
    random_share: float | None
    """That of the random sets which do as well as the primary method, on the verdict's basis."""


class SchemeDescription(TypedDict):
    summary: str
    """A phrase for the report's first screen."""
    procedure: str
    """A sentence for the methods section."""
    intervals: str
    """The name of the method behind the intervals, and the key of its source."""
    source: str


class EvaluationFacts(ComparisonFacts):
    labels: list[str]
    """Of `methods`."""
    simulated: bool
    scheme: SchemeDescription
    splits: int
    n_test: int
    first: int
    left_out_metrics: list[str]
    """Those of the left-out cohorts, which then decide the finding. Empty for one cohort."""
    basis: Basis
    metric: str
    estimate: list[float]
    """The primary method's deciding metric with its interval, unless `basis` is none."""
    obstacle: str
    """Why the study can have no finding, or nothing."""
    p: float | None
    """Twice the primary row's largest one-sided p over its hurdles, unless nothing was tested."""
    samples: int
    needs_q: bool
    """Whether a finding must also survive the correction for the other signatures."""
    is_best_of_sets: bool
    validation_sizes: list[tuple[int, int | None]]
    """Patients and events for the held-out gains, and for cautious ones, if all of those clear."""


EVALUATION = FileSchema[EvaluationFacts](
    _COMPARISON
    | {
        "summary": Published(
            "method size genes_to_measure size_first", f"{_METRIC}(_first)?(_low|_high)?|{_CALLS}"
        ),
        "differences": Published(_DIFFERENCES, beside="summary"),
        "effects": Published(*_EFFECTS),
        "splits": TableSchema("method split size genes_to_measure", _METRIC),
        "by_cohort": Published("method cohort samples size", f"events|{_METRIC_WITH_INTERVAL}"),
        "across_cohorts": Published("method spread", _METRIC_WITH_INTERVAL),
        "cohort_verdicts": _COMPARISON["verdicts"],
        "frozen": TableSchema("method size genes_to_measure"),
        "by_size": Published("method limit size", _METRIC_WITH_INTERVAL, beside="summary"),
        "signature": Published("method gene coefficient selection_frequency", "symbol"),
        "frequencies": TableSchema("method gene frequency", "symbol"),
        "stability": TableSchema("method stability distinct_genes"),
        "substitutes": Published(_SUBSTITUTES, "symbol|substitute_symbol", beside="panel"),
        "panel": Published("method term weight fill", "symbol"),
        "panel_explanation": TableSchema("method topic text"),
    }
)

HELD_OUT_PREDICTIONS = TableSchema(
    "split method sample observed predicted", "score|(score|probability)_.+|time|weight"
)
"""`results/tables/predictions.parquet`."""


class ValidationFacts(ComparisonFacts):
    name: str
    samples: int
    events: int | None
    time_unit: str
    """That of the follow-up, or the name of its column where none is stated."""
    relative: bool
    """Whether the genes were standardised within the cohort."""
    obstacle: str
    """Why the cohort cannot test the primary method, or nothing."""
    median_shift: float
    notes_on_reading: list[str | tuple[str, str, str]]
    """The cohort's notes, as `stored_notes` gives them."""
    sample_flow: list[tuple[str, int, int, str]]
    """The fields of each `Exclusion`."""


VALIDATION = FileSchema[ValidationFacts](
    _COMPARISON
    | {
        "summary": Published(
            "method size genes_to_measure reason", f"{_METRIC_WITH_INTERVAL}|{_CALLS}"
        ),
        "predictions": Published(
            "method sample observed", f"{_PREDICTED}|call|time", beside="summary"
        ),
        "misstated": TableSchema("predicted observed fault"),
        "gene_shift": TableSchema("method gene shift spread_ratio"),
        "directions": _DIRECTIONS,
        "factor_shift": TableSchema("factor shift spread_ratio"),
    }
)

OVERVIEW = FileSchema[dict[str, object]](
    {
        "outcomes": Published("outcome estimate low high p q finding metric samples folder note"),
        "recurring_genes": Published("gene symbol findings signatures outcomes"),
    }
)
"""The tables of a study with several outcomes."""
