"""What every method returns: a model and what explains it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.model import Model


@dataclass(frozen=True)
class Result:
    model: Model
    selected: Indices
    """(k,) the selected genes, as rows of the expression matrix, in ascending order."""
    coefficients: Floats
    """(k,) their coefficients per SD of the gene."""
    by_size: dict[int, "Result"] = field(default_factory=dict)
    """The method's results when it may select at most so many genes."""
    tables: Callable[[], dict[str, Columns]] = dict
    """Computes the diagnostics that `storage.tables.FIT` declares. A `gene` is a row number."""
    notes: tuple[str, ...] = ()
    """Sentences that a reader of this fit must see, such as that the classes were separated."""
