"""Settings of the methods and of their evaluation."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from farmpipe.config.compare import CompareEntry, check_names
from farmpipe.config.decision import DecisionSettings
from farmpipe.config.files import File, GeneList, paths_of
from farmpipe.config.map import MapSettings
from farmpipe.config.section import Section
from farmpipe.config.values import Text, as_list

MethodName = Literal["farmselect", "map", "lasso", "scad", "mcp", "elastic_net", "blend", "panel"]


class FactorSettings(Section):
    number: Literal["ratio"] | NonNegativeInt = "ratio"
    """How many factors to keep: `ratio` for the eigen-ratio estimate, or a number."""
    max: PositiveInt = 15
    """The most factors that the eigen-ratio may choose. It does not limit a stated `number`."""
    robust: bool = False
    """Leave faulty arrays out of the factors, and of the fits and tests that use the factors."""


class FarmSelectSettings(Section):
    penalty: Literal["scad", "lasso", "mcp"] = "scad"
    """The penalty on the factor-adjusted genes."""


class PanelSettings(Section):
    size: Annotated[int, Field(ge=1, le=500)] = 17
    """The most genes that the panel may measure, and the size of the random sets of genes."""
    sum_to_zero: bool = True
    """Make the weights sum to zero, so that the score ignores depth and input amount. Where the
    genes cannot balance each other they do not, with a note."""
    include: GeneList | None = None
    """Genes that the panel must have: a list, or a file with one a line. `size` counts them."""
    exclude: GeneList | None = None
    """Genes that it must not have, given in the same way."""
    candidates: GeneList | None = None
    """The genes that it may choose from, given in the same way. Default: all. It may add one other
    gene, with a note, if the weights cannot otherwise sum to zero."""

    @property
    def lists(self) -> dict[str, GeneList | None]:
        return {"include": self.include, "exclude": self.exclude, "candidates": self.candidates}


class EvidenceSettings(Section):
    fdr: Annotated[float, Field(gt=0, le=0.5)] = 0.1
    """The expected share of the reported credible sets that hold no true gene, at most 0.5."""


class TuningSettings(Section):
    folds: Annotated[int, Field(ge=2, le=100)] = 10
    """Cross-validation folds that choose the penalty; fewer where events or groups are few."""


class EvaluationSettings(Section):
    splits: Annotated[int, Field(ge=0, le=10_000)] = 100
    """How many times the cohort is split into training and test samples. 0 only fits the models."""
    test_size: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 0.187
    """The test samples of a split, as a share below 1 or a count. 0.187 of 246 is 46."""
    stratify: bool = True
    """Keep the share of each class, or of events, the same on both sides of a split."""
    first: PositiveInt = 17
    """Also score a model of at most this many genes: each penalised path's last, and a panel."""

    @field_validator("splits")
    @classmethod
    def _none_or_several(cls, splits: int) -> int:
        if splits == 1:
            raise ValueError("must be at least 2 for an interval, or 0 to fit without evaluating")
        return splits

    @field_validator("test_size")
    @classmethod
    def _share_or_count(cls, size: float) -> float:
        if size >= 1 and not size.is_integer():
            raise ValueError("must be a share below 1 or a whole number of samples")
        return size


class SplitSettings(Section):
    """What decides which samples a split holds out. The number of splits is no part of it."""

    seed: int
    test_size: float
    stratify: bool


class AnalysisSettings(Section):
    """The top-level keys that define what is fitted and how it is judged."""

    factors: FactorSettings = FactorSettings()
    """The latent factors that FarmSelect, MAP, the row `factors_only` and the tests of single genes
    keep in the model."""
    methods: list[MethodName] = Field(
        ["farmselect", "map", "panel", "lasso", "scad", "elastic_net"]
    )
    """The methods to compare, or none if `compare` has an entry. The reference rows are always
    added."""
    primary: Text | None = None
    """The one method, entry of `compare` or set that decides the finding. Default: `panel` if it is
    run, else the first method, else the first entry."""
    farmselect: FarmSelectSettings = FarmSelectSettings()
    """Penalised selection among factor-adjusted genes."""
    map: MapSettings = MapSettings()
    """Selection of the model with the highest posterior probability."""
    panel: PanelSettings = PanelSettings()
    """A small assay that needs no other gene."""
    decision: DecisionSettings | None = None
    """Give each model a cut-off, so that it calls samples positive or negative. Set one key."""
    gene_sets: File | None = None
    """A GMT file. The report says which of its sets each factor and the score follow."""
    evidence: EvidenceSettings = EvidenceSettings()
    """Which genes act on the outcome, whatever the methods select."""
    compare: list[CompareEntry] = Field([])
    """Further rows to be compared with: published signatures, gene lists and estimators."""
    subgroups: Text | list[Text] = Field([])
    """Columns in each of whose levels the performance is given, with a test of whether it
    differs."""
    tuning: TuningSettings = TuningSettings()
    """Cross-validation inside each training set."""
    evaluation: EvaluationSettings = EvaluationSettings()
    """The repeated prediction splits."""
    seed: NonNegativeInt = 1
    """Fixes every split, fold, sampler and random set of genes."""

    @property
    def primary_method(self) -> str:
        names = [*self.methods, *(entry.name for entry in self.compare)]
        return self.primary or ("panel" if "panel" in names else names[0])

    @property
    def primary_entries(self) -> list[CompareEntry]:
        """The entry of `compare` that is the primary row, or else those whose sets may be."""
        if self.primary_method in self.methods:
            return []
        named = [entry for entry in self.compare if entry.name == self.primary_method]
        return named or [entry for entry in self.compare if entry.sets]

    @property
    def is_primary_stated(self) -> bool:
        """Whether `primary` names one row, and not a whole file of sets."""
        files = [entry.name for entry in self.compare if entry.sets]
        return self.primary is not None and self.primary not in files

    @property
    def dense_method(self) -> MethodName | None:
        """The method whose score is the blend's or comes nearest to it, if any is run."""
        wanted = ("blend", "panel", self.primary, *self.methods)
        return min(self.methods, key=wanted.index, default=None)

    @property
    def cutoff_seed(self) -> int | None:
        """The seed of the cross-validation that places a cut-off, if `decision` needs one."""
        if self.decision is None or self.decision.target == "risk":
            return None
        return self.seed

    @property
    def subgroup_columns(self) -> list[str]:
        return list(dict.fromkeys(as_list(self.subgroups)))

    @property
    def has_gene_lists(self) -> bool:
        """Whether a panel is fitted that is not free in its choice of genes."""
        return "panel" in self.methods and any(
            genes is not None for genes in self.panel.lists.values()
        )

    def list_files(self) -> list[str]:
        """Return the paths that the panel's lists are read from."""
        return paths_of(*self.panel.lists.values()) if self.has_gene_lists else []

    @property
    def splitting(self) -> SplitSettings:
        evaluation = self.evaluation
        return SplitSettings(
            seed=self.seed, test_size=evaluation.test_size, stratify=evaluation.stratify
        )

    @model_validator(mode="after")
    def _methods_are_distinct_and_hold_the_primary(self) -> Self:
        if repeated := {name for name in self.methods if self.methods.count(name) > 1}:
            raise ValueError(f"methods lists {', '.join(sorted(repeated))} more than once")
        if not (self.methods or self.compare):
            raise ValueError("methods is empty. List one, or give compare a signature to test")
        if self.primary_method not in self.methods and not self.primary_entries:
            raise ValueError(f"primary is {self.primary}, which neither methods nor compare lists")
        check_names(self.compare, get_args(MethodName))
        return self
