"""The reference rows, which select no gene and show what a signature has to beat."""

from typing import TYPE_CHECKING, ClassVar, Literal

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.core.text import counted
from farmpipe.methods.base import Account, Method, Role, Row

if TYPE_CHECKING:
    from farmpipe.core.fits.result import Result
    from farmpipe.methods.training_set import TrainingSet

RANDOM_GENES, RANDOM_LABEL = "random_genes", "Random genes"


class Baseline(Method):
    """The same prediction for everyone."""

    type: Literal["baseline"] = "baseline"

    role = Role.REFERENCE
    uses_genes = False

    def fit(self, training: "TrainingSet") -> "Result":
        from farmpipe.methods.each_class import constant

        return constant(training)

    def sentence(self, account: Account) -> str:
        return f"The reference “{self.label}” gave every sample the same prediction."


class Clinical(Method):
    """The covariates alone."""

    type: Literal["clinical"] = "clinical"

    role = Role.REFERENCE
    uses_genes = False

    def fit(self, training: "TrainingSet") -> "Result":
        from farmpipe.methods.each_class import without_selection

        return without_selection(training)

    def sentence(self, account: Account) -> str:
        return f"The reference “{self.label}” used the covariates alone."


class Rival(Method):
    """Depth or technical columns, which its samples carry after their covariates."""

    role = Role.REFERENCE
    uses_genes = False

    @property
    def is_frozen(self) -> bool:
        return False

    def fit(self, training: "TrainingSet") -> "Result":
        from farmpipe.methods.each_class import without_selection

        return without_selection(training)

    def sentence(self, account: Account) -> str:
        used = "each sample's sequencing depth" if self == DEPTH else "the technical columns"
        if account.has_covariates:
            used += " and the covariates"
        return f"The reference “{self.label}” used {used}."


class FactorsOnly(Method):
    """The factors and the covariates."""

    type: Literal["factors_only"] = "factors_only"

    role = Role.REFERENCE

    def fit(self, training: "TrainingSet") -> "Result":
        from farmpipe.methods.each_class import without_selection

        return without_selection(training)

    def sentence(self, account: Account) -> str:
        used = "the factors and covariates" if account.has_covariates else "the factors"
        return f"The reference “{self.label}” used {used}, and selected no gene."


class RandomGenes(Row):
    """The mean of many random sets of genes."""

    name: str = RANDOM_GENES
    label: str = RANDOM_LABEL
    size: int
    seed: int
    sets: int = 100
    """They give a share to the nearest percent."""
    scoring: Literal["ridge", "weights", "mean"] = "ridge"
    """A primary signature with a fixed score has its random sets scored in the same way."""

    role = Role.REFERENCE
    compared_splits: ClassVar[int] = 20
    """The first splits, on which every set is scored. They test nearly every sample."""
    sets_a_split: ClassVar[int] = 5
    """Those that make the row's value on one split. Every `compared_splits` use each set once."""

    @property
    def is_fitted(self) -> bool:
        """Whether there are sets whose weights have to be learned."""
        return self.scoring == "ridge" and self.sets > 0

    @classmethod
    def of(cls, settings: AnalysisSettings) -> "RandomGenes":
        return cls(size=settings.panel.size, seed=settings.seed)

    def sentence(self, account: Account) -> str:
        beside = ", beside the covariates" if account.has_covariates else ""
        how = {
            "ridge": f"weighted by ridge regression{beside}",
            "weights": "given the signature's weights",
            "mean": "scored by their mean z-score, with the signature's signs",
        }
        return (
            f"The reference “{self.label}” was the mean of {self.sets} sets of up to "
            f"{counted(self.size, 'gene')}, drawn at random and {how[self.scoring]}."
        )


BASELINE = Baseline(name="baseline", label="Baseline")
CLINICAL = Clinical(name="clinical", label="Clinical")
DEPTH = Rival(name="depth", label="Depth")
TECHNICAL = Rival(name="technical", label="Technical")
RIVALS = {row.name: row for row in (DEPTH, TECHNICAL)}
FACTORS_ONLY = "factors_only"


def references(settings: AnalysisSettings, has_covariates: bool) -> list[Method]:
    """Return the rows without selected genes that every comparison includes."""
    factors_only = FactorsOnly(name=FACTORS_ONLY, label="Factors only", factors=settings.factors)
    rows: list[Method] = [BASELINE]
    if has_covariates:
        rows.append(CLINICAL)
    return [*rows, factors_only]
