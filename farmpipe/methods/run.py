"""The one training procedure, for the whole cohort and for each split alike."""

from collections.abc import Hashable, Iterator, Sequence

from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.factors import Factors, no_factors
from farmpipe.core.fits.result import Result
from farmpipe.core.fits.standardized import Standardized, no_genes
from farmpipe.methods.base import AnyRow, Method
from farmpipe.methods.training_set import TrainingSet
from farmpipe.preprocess.factors import estimate_factors
from farmpipe.preprocess.standardize import standardize_training


def train(method: Method, data: Dataset, split: int | None = None) -> Result:
    """Standardise, estimate the factors and fit, on `data` alone."""
    return method.fit(prepare(method, data, split))


def train_each(
    methods: Sequence[AnyRow], data: Dataset, split: int | None = None
) -> Iterator[tuple[AnyRow, Result]]:
    """Train several methods. Those that need the same steps before their fits share them."""
    prepared: dict[Hashable, TrainingSet] = {}
    for method in methods:
        if (steps := (method.uses_genes, method.factors)) not in prepared:
            prepared[steps] = prepare(method, data, split)
        yield method, method.fit(prepared[steps])


def prepare(
    method: Method,
    data: Dataset,
    split: int | None = None,
    scaled: Standardized | None = None,
    factors: Factors | None = None,
) -> TrainingSet:
    """Run the steps that a method needs before its fit, apart from those whose result is given."""
    if not method.uses_genes:
        scaled = no_genes(len(data))
    elif scaled is None:
        robust = method.factors is not None and method.factors.robust
        scaled = standardize_training(data, robust)
    data = scaled.samples_of(data)
    if method.factors is None:
        factors = no_factors(scaled.values)
    elif factors is None:
        number, most = method.factors.number, method.factors.max
        factors = estimate_factors(scaled.values, number, most, data.outcome.weights)
    return TrainingSet(data, scaled, factors, split)
