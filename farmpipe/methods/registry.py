"""The types of selector, and the methods that a config asks for."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, assert_never

from pydantic import Field

from farmpipe.config.analysis import AnalysisSettings, MethodName
from farmpipe.config.map import MapSettings
from farmpipe.core.gene_lists import GeneLists
from farmpipe.core.text import counted
from farmpipe.methods.base import Account, Method
from farmpipe.methods.compared.rows import Estimator, Signature, comparator
from farmpipe.methods.map import description
from farmpipe.methods.references import Baseline, Clinical, FactorsOnly, references
from farmpipe.solver.penalties import ELASTIC_NET_ALPHA, MCP_GAMMA, SCAD_A

if TYPE_CHECKING:
    from farmpipe.config.root import Config
    from farmpipe.core.fits.result import Result
    from farmpipe.methods.training_set import TrainingSet
    from farmpipe.solver.folds import Folds

_PENALTY_WORDS = {
    "lasso": "the lasso",
    "scad": f"SCAD (a = {SCAD_A:g})",
    "mcp": f"MCP (γ = {MCP_GAMMA:g})",
    "elastic_net": f"the elastic net (α = {ELASTIC_NET_ALPHA:g})",
}
_BLEND_WORDS = (
    "a score of the genes' marginal tests, a factor-adjusted selection by MCP, and lasso fits that "
    "also hold the leading principal components under ridge penalties of several strengths, with a "
    "prior that favours variable genes"
)
_SAMPLING_COST = 10
"""SSVS takes about this many times as long as a cross-validated path."""


class CrossValidated(Method):
    """A method that chooses its penalty by cross-validation."""

    folds: int
    seed: int

    has_folds = True

    def draw_folds(self, training: "TrainingSet") -> "Folds":
        return training.folds(self.folds, self.seed)


class Penalised(CrossValidated):
    """Selection by a penalty. With factors, it is FarmSelect."""

    type: Literal["penalised"] = "penalised"
    penalty: str
    first: int

    def fit(self, training: "TrainingSet") -> "Result":
        from farmpipe.methods.penalised import select

        return select(training, self.draw_folds, self.penalty, self.first)

    def sentence(self, account: Account) -> str:
        words, cite = _PENALTY_WORDS[self.penalty], account.cite
        if not self.factors:
            return f"Genes were selected without factor adjustment by {words} {cite(self.penalty)}."
        text = (
            f"{self.label} {cite('farmselect')} kept the factors unpenalised and selected among "
            f"the factor-adjusted genes with {words} {cite(self.penalty)}"
        )
        if account.outcome.kind == "survival":
            text += ", here applied to the partial likelihood"
        return text + "."


class MapSelection(Method):
    """The set of genes with the highest posterior probability."""

    type: Literal["map"] = "map"
    settings: MapSettings
    seed: int

    def fit(self, training: "TrainingSet") -> "Result":
        from farmpipe.methods.each_class import fit_each_class
        from farmpipe.methods.map.method import map_selection

        rng = training.rng(self.seed)
        return fit_each_class(training, lambda target: map_selection(target, self.settings, rng))

    def sentence(self, account: Account) -> str:
        return description.sentence(self.settings, account)

    @property
    def cost(self) -> int:
        return _SAMPLING_COST if self.settings.search == "ssvs" else 1


class Blend(CrossValidated):
    """A dense score: ridge on the principal components, with lasso genes on top."""

    type: Literal["blend"] = "blend"

    def fit(self, training: "TrainingSet") -> "Result":
        from farmpipe.methods.blend import blend
        from farmpipe.methods.each_class import fit_each_class

        return fit_each_class(training, lambda target: blend(target, self.draw_folds(target)))

    def sentence(self, account: Account) -> str:
        return f"{self.label}, farmpipe's own method, averaged {_BLEND_WORDS}."


class Panel(CrossValidated):
    """A few genes that reproduce the blend's score."""

    type: Literal["panel"] = "panel"
    size: int
    first: int
    sum_to_zero: bool
    has_lists: bool = False
    """Whether the config lists genes for it."""
    lists: GeneLists | None = None
    """None while those lists and the symbols are not yet matched with the cohort's genes."""

    is_assay = True

    @property
    def needs_lists(self) -> bool:
        return self.lists is None

    def rows(self, lists: GeneLists) -> list[Self]:
        return [self.model_copy(update={"lists": lists}) if self.needs_lists else self]

    def fit(self, training: "TrainingSet") -> "Result":
        from farmpipe.methods.panel.method import panel

        assert self.lists is not None or not self.has_lists
        lists = self.lists or GeneLists()
        return panel(training, self.draw_folds, self.size, self.first, self.sum_to_zero, lists)

    def sentence(self, account: Account) -> str:
        text = (
            f"{self.label}, farmpipe's own use of preconditioning {account.cite('paul')}, selected "
            f"at most {counted(self.size, 'gene')}, one at a time under a ridge penalty, to "
            f"reproduce an average of {_BLEND_WORDS}."
        )
        if account.outcome.kind == "multiclass":
            text += " All classes shared its genes, each chosen by its gain summed over them."
        if self.sum_to_zero and self.size > 1:
            text += (
                " Its weights on log expression were constrained to sum to zero "
                f"{account.cite('zero_sum')}, unless no genes could balance each other."
            )
        if self.has_lists:
            text += " Its choice obeyed lists of required, excluded or candidate genes."
        return text


AnyMethod = (
    Penalised
    | MapSelection
    | Blend
    | Panel
    | Baseline
    | Clinical
    | FactorsOnly
    | Signature
    | Estimator
)
StoredMethod = Annotated[AnyMethod, Field(discriminator="type")]
"""Pydantic makes such a method again from the `model_dump` in a job's params."""

_PLAIN_LABELS = {"lasso": "Lasso", "scad": "SCAD", "mcp": "MCP", "elastic_net": "Elastic net"}


def selector(name: MethodName, settings: AnalysisSettings) -> Method:
    """Return the method that a name in the config's `methods` stands for."""
    tuning: dict[str, Any] = {"name": name, "folds": settings.tuning.folds, "seed": settings.seed}
    first, factors = settings.evaluation.first, settings.factors
    match name:
        case "farmselect":
            penalty = settings.farmselect.penalty
            return Penalised(
                label="FarmSelect", penalty=penalty, first=first, factors=factors, **tuning
            )
        case "lasso" | "scad" | "mcp" | "elastic_net":
            return Penalised(label=_PLAIN_LABELS[name], penalty=name, first=first, **tuning)
        case "map":
            return MapSelection(
                name=name, label="MAP", settings=settings.map, seed=settings.seed, factors=factors
            )
        case "blend":
            return Blend(label="Blend", **tuning)
        case "panel":
            return Panel(
                label="Panel",
                size=settings.panel.size,
                first=first,
                sum_to_zero=settings.panel.sum_to_zero,
                has_lists=settings.has_gene_lists,
                **tuning,
            )
        case _:
            assert_never(name)


def methods_of(config: "Config") -> list[Method]:
    """Return every row of a study's comparison, in order."""
    selectors = [selector(name, config) for name in config.methods]
    compared = [comparator(entry, config) for entry in config.compare]
    return selectors + compared + references(config, bool(config.covariates))
