"""The genes that a user lists: for a panel, against it, or as a signature to compare with."""

from typing import NamedTuple


class ListedGene(NamedTuple):
    """A gene of a signature that the study is compared with."""

    name: str
    """As the user wrote it."""
    rows: tuple[int, ...]
    """Of the expression matrix: none if the gene is missing, and several if it has many probes."""
    weight: float | None
    """As published, or None if it is to be fitted."""


class GeneLists(NamedTuple):
    """`panel.include`, `exclude` and `candidates`, or `compare.genes`, as rows of the matrix."""

    include: tuple[tuple[int, ...], ...] = ()
    """The rows of each gene that must be in the panel. One of several probes is enough."""
    exclude: tuple[int, ...] = ()
    candidates: tuple[int, ...] | None = None
    """None if every gene is a candidate."""
    notes: tuple[str, ...] = ()
    """Sentences on the names that were not found."""
    signatures: dict[str, tuple[ListedGene, ...]] = {}  # noqa: RUF012 (It is never changed.)
    """By the name of each row that an entry of `compare` gives."""
    subject: str = ""
    """The one of those that was chosen to be the primary row, if any was."""
    fitted: tuple[str, ...] | None = None
    """Those that need held-out fits, where the others are judged on all samples alone."""
    unnamed: tuple[int, ...] = ()
    """Where symbols name most rows: the others, for which no assay can be ordered."""
    same_gene: tuple[tuple[int, ...], ...] = ()
    """Where symbols name most rows: those of each gene with several. A panel takes one at most."""
