"""The methods that an entry of `compare` can stand for."""

from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

from farmpipe.config.compare import CompareEntry
from farmpipe.core.gene_lists import GeneLists, ListedGene
from farmpipe.methods.base import Account, Method, Role

if TYPE_CHECKING:
    from farmpipe.core.fits.result import Result
    from farmpipe.methods.training_set import TrainingSet

_ESTIMATOR_COST = 20
"""In lasso paths. It is not known, and this is about a random forest's."""
_SEEDS = 2**31
"""scikit-learn takes a seed below this on every platform."""


class Comparator(Method):
    """A row that the user asked to be compared with. It is fitted anew for validation."""

    listed: tuple[ListedGene, ...] = ()
    """Its genes, which only its jobs know: they are matched once the cohort is read."""

    role = Role.COMPARATOR
    is_frozen = False

    def with_lists(self, lists: GeneLists) -> Self:
        return self.model_copy(update={"listed": lists.signature or self.listed})


class Signature(Comparator):
    """Given genes, with their published weights or else with fitted ones."""

    type: Literal["signature"] = "signature"

    def fit(self, training: "TrainingSet") -> "Result":
        from farmpipe.methods.compared.signatures import signature

        return signature(training, self.listed)

    def sentence(self, account: Account) -> str:
        beside = ", beside the covariates" if account.has_covariates else ""
        if all(account.tables["listed"]["fitted"]):
            how = "weighted its given genes by ridge regression"
        else:
            slope = (
                "slope for each class" if account.outcome.kind == "multiclass" else "positive slope"
            )
            how = f"applied its given weights to log expression, with a fitted {slope}"
        return f"The comparator “{self.label}” {how}{beside}."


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
        genes = "its given genes" if len(account.tables["listed"]["name"]) else "all genes"
        covariates = " and the covariates" if account.has_covariates else ""
        return (
            f"The comparator “{self.label}” was {self.estimator}({arguments}), fitted to "
            f"{genes}{covariates} after standardising."
        )

    @property
    def cost(self) -> int:
        return _ESTIMATOR_COST


def comparator(entry: CompareEntry, seed: int) -> Method:
    """Return the method that an entry of `compare` stands for."""
    name = entry.name
    if entry.estimator is None:
        return Signature(name=name, label=name)
    return Estimator(
        name=name, label=name, estimator=entry.estimator, params=entry.params, seed=seed
    )
