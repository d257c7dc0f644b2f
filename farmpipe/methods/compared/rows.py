"""The methods that an entry of `compare` can stand for."""

from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

from farmpipe.config.compare import CompareEntry
from farmpipe.core.gene_lists import GeneLists, ListedGene
from farmpipe.methods.base import Account, Method, Role

if TYPE_CHECKING:
    from farmpipe.config.root import Config
    from farmpipe.core.arrays import Mask
    from farmpipe.core.fits.result import Result
    from farmpipe.methods.training_set import TrainingSet

_ESTIMATOR_COST = 20
"""In lasso paths. It is not known, and this is about a random forest's."""
_SEEDS = 2**31
"""scikit-learn takes a seed below this on every platform."""


class Comparator(Method):
    """A row that the user asked to be tested. It is fitted anew for validation."""

    listed: tuple[ListedGene, ...] = ()
    """Its genes, which only its jobs know: they are matched once the cohort is read."""

    role = Role.COMPARATOR

    @property
    def is_frozen(self) -> bool:
        return False

    @property
    def is_fixed(self) -> bool:
        """Whether no outcome has a part in how its score ranks the samples."""
        return False

    @property
    def measured(self) -> list[ListedGene]:
        """The listed genes that are not missing."""
        return [gene for gene in self.listed if gene.rows]

    def rows(self, lists: GeneLists) -> list[Self]:
        return [
            self.model_copy(update={"name": name, "label": name, "listed": listed})
            for name, listed in lists.signatures.items()
        ] or [self]

    def among(self, usable: "Mask") -> Self:
        """Return the row with only the usable rows of the matrix in its genes."""
        listed = tuple(
            gene._replace(rows=tuple(row for row in gene.rows if usable[row]))
            for gene in self.listed
        )
        return self.model_copy(update={"listed": listed})


class Signature(Comparator):
    """Given genes, with their published weights, their mean z-score, or fitted weights."""

    type: Literal["signature"] = "signature"
    is_mean: bool = False
    has_direction: bool = True
    """A score rises with some of several classes and falls with others, so it then has none."""
    is_subject: bool = False
    """Whether it is the primary row, which gets a model file as a method does."""

    @property
    def is_frozen(self) -> bool:
        return self.is_subject and not self.is_mean

    @property
    def is_fixed(self) -> bool:
        return self.has_direction and any(gene.weight is not None for gene in self.listed)

    @property
    def only_ranks(self) -> bool:
        return self.has_direction and self.is_mean

    def fit(self, training: "TrainingSet") -> "Result":
        from farmpipe.methods.compared.signatures import signature

        return signature(training, self.listed, self.is_mean)

    def sentence(self, account: Account) -> str:
        beside = ", beside the covariates" if account.has_covariates else ""
        slope = "positive slope" if self.has_direction else "slope for each class"
        if self.only_ranks:
            how, beside = "was the mean of its genes' z-scores within each cohort", ""
            if any((gene.weight or 0) < 0 for gene in self.listed):
                how += ", with the sign reversed for genes that were given as down"
        elif self.is_mean:
            how = f"took the mean of its genes' z-scores, with a fitted {slope}"
        elif all(gene.weight is None for gene in self.listed):
            how = "weighted its given genes by ridge regression"
        else:
            how = f"applied its given weights to log expression, with a fitted {slope}"
        return f"The signature “{self.label}” {how}{beside}."


class Estimator(Comparator):
    """Any estimator with scikit-learn's interface."""

    type: Literal["estimator"] = "estimator"
    estimator: str
    params: dict[str, Any]
    seed: int
    code: str = ""
    """A digest of its module, so that a change there reruns its jobs."""

    is_linear = False

    def fit(self, training: "TrainingSet") -> "Result":
        from farmpipe.methods.compared.estimators import Learner, fit_estimator
        from farmpipe.methods.compared.loading import new_estimator

        kind, seed = training.data.outcome.kind, int(training.rng(self.seed).integers(_SEEDS))
        new = partial(new_estimator, self.name, self.estimator, self.params, kind)
        return fit_estimator(training, Learner(self.name, new, seed), self.listed)

    def sentence(self, account: Account) -> str:
        arguments = ", ".join(f"{key}={value}" for key, value in self.params.items())
        genes = "its given genes" if self.listed else "all genes"
        covariates = " and the covariates" if account.has_covariates else ""
        return (
            f"The comparator “{self.label}” was {self.estimator}({arguments}), fitted to "
            f"{genes}{covariates} after standardising."
        )

    @property
    def cost(self) -> int:
        return _ESTIMATOR_COST


def comparator(entry: CompareEntry, config: "Config") -> Comparator:
    """Return the row that an entry of `compare` stands for."""
    name = entry.name
    if entry.estimator:
        return Estimator(
            name=name, label=name, estimator=entry.estimator, params=entry.params, seed=config.seed
        )
    return Signature(
        name=name,
        label=name,
        of_sets=bool(entry.sets),
        is_mean=entry.score == "mean",
        has_direction=config.outcome.type != "multiclass",
        is_subject=name == config.primary_method and not entry.sets,
    )
