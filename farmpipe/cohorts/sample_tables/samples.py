"""The samples of a cohort: joined to their tables, and narrowed down step by step."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from farmpipe.cohorts.flow import Flow
from farmpipe.config.files import PatternSettings
from farmpipe.core.errors import InputError, TooFewError
from farmpipe.core.text import listing, tally
from farmpipe.readers.matrix import WorkingMatrix
from farmpipe.readers.tables.cells import label_key
from farmpipe.readers.tables.sample_table import Column, SampleTable
from farmpipe.readers.tables.units import split_unit

_YAML_TRUTH = {"true": {"yes", "on"}, "false": {"no", "off"}}


@dataclass
class SampleFilter:
    """A cohort's samples while they are being chosen. Each step drops some, or adds a note."""

    matrix: WorkingMatrix
    table: SampleTable
    """A row for each sample in the matrix, kept or not."""
    flow: Flow
    notes: list[str]
    warnings: list[str] = field(default_factory=list)

    @property
    def section(self) -> str:
        """The part of the config whose keys a message should name: `data` or `validation`."""
        return self.matrix.source.section

    def outcome_key(self, name: str, is_pooled: bool = False) -> str:
        """Name a key of this cohort's outcome. A sole training cohort has that of the study."""
        is_entry = self.section == "validation" or (is_pooled and self.section == "data")
        return f"{self.section}.outcome.{name}" if is_entry else f"outcome.{name}"

    @property
    def names(self) -> list[str]:
        return self.flow.names

    def column(self, name: str, setting: str) -> Column:
        """Return the column's cells for the samples that are left."""
        return self.table.column(name, setting).merged([row] for row in self.flow.kept)

    def labels(self, name: str, setting: str) -> list[str]:
        return self.column(name, setting).labels(self.names)

    def drop(self, reason: str, is_dropped: Iterable[bool]) -> None:
        """Leave out the marked samples, and refuse to go on without any."""
        self.flow.drop(reason, is_dropped)
        if not len(self.flow.kept):
            raise TooFewError(f"No sample is left. {self.flow.summary()}.")


def keep_subset(samples: SampleFilter, subset: Mapping[str, PatternSettings | list[str]]) -> None:
    """Drop the samples whose columns do not have the values that `subset` asks for."""
    key = f"{samples.section}.subset"
    for name, rule in sorted(subset.items()):
        labels = samples.labels(name, key)
        if isinstance(rule, PatternSettings):
            cells = samples.column(name, key).cells
            keep = [
                bool(label and re.search(rule.pattern, cell))
                for label, cell in zip(labels, cells, strict=True)
            ]
            wanted, reason = rule.pattern, f"{name} does not match {rule.pattern}"
        else:
            found = matching(rule, set(labels))
            keep = [label in found for label in labels]
            wanted, reason = listing(rule, 5), f"{name} is not {listing(rule, 5)}"
            if absent := [value for value in rule if not matching([value], found)]:
                samples.notes.append(f"No sample has {name} {listing(absent)} ({key}).")
        if not any(keep):
            raise InputError(
                f"{key} keeps no sample: it asks for {wanted}, and {name} has the values "
                f"{tally(label or 'missing' for label in labels)}."
            )
        samples.drop(reason, [not kept for kept in keep])


def without_codes(column: Column, codes: list[str]) -> Column:
    """Return the column with those cells emptied that stand for unknown."""
    bare = {cell: split_unit(cell)[0] for cell in set(column.cells)}
    found = set(matching(codes, {*bare, *bare.values()}))
    unknown = {cell for cell, number in bare.items() if cell in found or number in found}
    return replace(column, cells=["" if cell in unknown else cell for cell in column.cells])


def matching(values: list[str], labels: Iterable[str]) -> list[str]:
    """Return the labels that the config's values stand for. YAML may have made `yes` true."""
    keys = set(map(label_key, values))
    keys = keys.union(*(_YAML_TRUTH.get(key, ()) for key in keys))
    return [label for label in labels if label_key(label) in keys]
