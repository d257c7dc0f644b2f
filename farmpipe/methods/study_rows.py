"""The rows of a study, once the entries of `compare` have been matched with the cohort's genes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel, ConfigDict

from farmpipe.config.compare import RESERVED_NAMES
from farmpipe.config.root import Config
from farmpipe.core.errors import InputError
from farmpipe.core.gene_lists import GeneLists
from farmpipe.core.text import listing
from farmpipe.methods.base import AnyRow, Method
from farmpipe.methods.compared.rows import Comparator
from farmpipe.methods.references import RandomGenes
from farmpipe.methods.registry import StoredMethod, methods_of

if TYPE_CHECKING:
    from farmpipe.core.arrays import Mask


class Design(BaseModel):
    """What the config says of the comparison, before any file is read."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    methods: Sequence[StoredMethod]
    """An entry of `sets` is still one row here."""
    primary: str
    """A method, an entry of `compare` or a set. For an entry of `sets`, its best set is meant."""
    random: RandomGenes
    is_stated: bool = True
    """Whether the user named the primary row, and so needs no correction for the others."""

    @classmethod
    def of(cls, config: Config) -> "Design":
        return cls(
            methods=methods_of(config),
            primary=config.primary_method,
            random=RandomGenes.of(config),
            is_stated=config.is_primary_stated,
        )

    def with_signatures(self, lists: Mapping[str, GeneLists]) -> "StudyRows":
        """Return the rows. `lists` has the matched genes of the entries of `compare`."""
        methods: list[Method] = []
        notes: list[str] = []
        primary, is_chosen = self.primary, False
        for method in self.methods:
            genes = lists.get(method.name, GeneLists())
            methods += method.rows(genes) if method.name in lists else [method]
            notes += genes.notes
            if method.of_sets and method.name == self.primary:
                primary = genes.subject or next(iter(genes.signatures))
                is_chosen = bool(genes.subject)
        _check_names(methods, primary)
        return StudyRows(methods, primary, self.random, self.is_stated, is_chosen, notes)


class StudyRows(NamedTuple):
    methods: Sequence[Method]
    """Every row but the random genes and the rivals, in order."""
    primary: str
    usual_random: RandomGenes
    is_stated: bool = True
    is_chosen: bool = False
    """Whether the outcome chose the primary row, as the strongest of a file's sets."""
    notes: Sequence[str] = ()
    """Sentences on the sets that were left out."""

    @property
    def subject(self) -> Method:
        """The primary row."""
        return next(method for method in self.methods if method.name == self.primary)

    @property
    def compared(self) -> list[Comparator]:
        return [method for method in self.methods if isinstance(method, Comparator)]

    @property
    def needs_q(self) -> bool:
        """Whether a finding is corrected for the other signatures, since the user named none."""
        return (
            isinstance(self.subject, Comparator) and len(self.compared) > 1 and not self.is_stated
        )

    @property
    def fixed(self) -> list[Comparator]:
        """The rows whose score no outcome has a part in."""
        return [row for row in self.compared if row.is_fixed]

    @property
    def random(self) -> RandomGenes:
        """The random genes, as many as a primary signature has and scored as it is."""
        subject = self.subject
        if not isinstance(subject, Comparator) or not subject.measured:
            return self.usual_random
        scoring = "mean" if subject.only_ranks else "weights" if subject.is_fixed else "ridge"
        update = {"size": len(subject.measured), "scoring": scoring}
        return self.usual_random.model_copy(update=update)

    def among(self, usable: "Mask") -> "StudyRows":
        """Return the rows with only those of their listed genes that a cohort can use."""
        methods = [m.among(usable) if isinstance(m, Comparator) else m for m in self.methods]
        return self._replace(methods=methods)


def job_rows(methods: Sequence[AnyRow], lists: GeneLists) -> list[AnyRow]:
    """Return the rows that one job fits, given the genes that were listed for it."""
    rows = [row for method in methods for row in method.rows(lists)]
    return [row for row in rows if lists.fitted is None or row.name in lists.fitted]


def _check_names(methods: list[Method], primary: str) -> None:
    """The config's own names were checked as it was read, and those of the sets are new."""
    names = Counter(method.name for method in methods)
    for name in (method.name for method in methods if method.of_sets):
        if names[name] > 1 or name.casefold() in RESERVED_NAMES:
            raise InputError(
                f"In compare, a set is called {listing([name])}, as another row is. Rename it."
            )
    if primary not in names:
        raise InputError(
            f"primary is {primary}, which is no method, entry of compare or set of one. "
            f"The rows are {listing(names)}."
        )
