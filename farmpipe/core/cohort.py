"""A cohort ready for analysis: arrays, with the names and facts that belong to them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.assumptions import Assumption, assumptions_among
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcome_base import TimeScale
from farmpipe.core.rows import means_and_sds
from farmpipe.core.transforms import TRANSFORMS

_LEAST_COUNT = 1e-3
"""Gives a row without reads a finite share of its gene's."""


class Covariate(NamedTuple):
    """How one clinical column becomes rows of `Dataset.covariates`."""

    column: str
    levels: tuple[str, ...] = ()
    """Empty for a number. Otherwise the reference, then the levels that get a 0/1 row each."""
    unit: str = ""
    """That of a number, if its cells in training were written with one."""
    transform: str = "none"
    """What is taken of a number: `none`, `log` or `log1p`."""

    @property
    def terms(self) -> list[str]:
        if self.transform in TRANSFORMS:
            return [TRANSFORMS[self.transform].form.format(self.column)]
        if not self.levels:
            return [self.column]
        return [f"{self.column}: {level} vs {self.levels[0]}" for level in self.levels[1:]]


@dataclass(frozen=True)
class Coding:
    """What turned the training files into numbers. New samples go through the same."""

    scale: str = "log"
    """The scale of the values in the file: `log`, `linear`, `counts` or `ct`."""
    normalisation_genes: list[str] = field(default_factory=list)
    """For counts: the genes over which each sample's size factor is taken."""
    covariates: list[Covariate] = field(default_factory=list)
    quantity: str | None = None
    """The MAGE-TAB quantity or h5ad layer."""
    large_values: bool = False
    """Whether the values in the file did not look like logs."""
    dates_apart: bool = True
    """Whether rows with one date for an id stay apart. Models of format 1 merged them."""
    profile: list[float] = field(default_factory=list)
    """The typical count of each of `normalisation_genes` in the training cohort."""
    by_upper_quartile: bool = False
    """Whether a size factor is the sample's upper quartile, as in model files of format 1."""
    clinical_rows: list[str] = field(default_factory=list)
    """The rows of the file that were no genes, and so say nothing of a new file's scale."""
    outcome_transform: str = "none"
    """What was taken of a continuous outcome, and so is predicted: `none`, `log` or `log1p`."""
    outcome_unit: str = ""
    """That of a continuous outcome, if its cells in training were written with one."""
    probe_offsets: dict[str, float] = field(default_factory=dict)
    """What is added to a gene's log value where it stands in for one of its several probes."""
    outcome: dict[str, Any] = field(default_factory=dict)
    """The config's `outcome`, by which `calibrate` reads the outcomes of new samples."""
    pseudocount: float | None = None
    """For abundances: the c of logged values log2(x + c) in a file that shows no floor. The model
    takes log2(x + 1). None where logged values are used as they are."""
    averaged_genes: list[str] | None = None
    """The ids that had several rows with a signal in training. In any other gene, a row at the
    floor does not count beside one above it. None where the rows of every gene are averaged."""

    @property
    def terms(self) -> list[str]:
        """A name for each row of `Dataset.covariates`."""
        return [term for covariate in self.covariates for term in covariate.terms]

    def covariate_rows(self) -> Iterator[tuple[Covariate, slice]]:
        """Yield each covariate with its rows of `Dataset.covariates`."""
        start = 0
        for covariate in self.covariates:
            yield covariate, slice(start, start + len(covariate.terms))
            start += len(covariate.terms)

    def genes_to_measure(self, genes: Collection[str], sums_to_zero: bool) -> int:
        """Count the genes that a score on these genes needs, with those that normalise it."""
        if len(genes) and self.scale == "counts" and not sums_to_zero:
            return len({*genes, *self.normalisation_genes})
        return len(genes)

    def to_facts(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_facts(cls, facts: dict[str, Any]) -> "Coding":
        covariates = [
            Covariate(column, tuple(levels), *rest) for column, levels, *rest in facts["covariates"]
        ]
        return cls(**{**facts, "covariates": covariates})


class Exclusion(NamedTuple):
    """One line of the flow from the files to the analysis. The first removes nothing."""

    reason: str
    removed: int
    left: int
    examples: str = ""
    """A few of the removed names, as one phrase."""


class Part(NamedTuple):
    """One of the cohorts that were pooled, as its own files have it."""

    name: str
    scale: str
    ids: list[str]
    """Of its samples. Their names in the pool differ where another cohort has the same ids."""
    outcome_name: str
    classes: list[str]
    time_scale: TimeScale
    genes: int
    """How many it has, shared or not."""
    cost: int
    """How many more genes would be shared without it."""
    sample_flow: list[Exclusion]
    gene_flow: list[Exclusion]
    notes: list[str]


@dataclass(frozen=True)
class Cohort:
    data: Dataset
    genes: list[str]
    samples: list[str]
    coding: Coding = field(default_factory=Coding)
    outcome_name: str = "outcome"
    """The outcome's column."""
    time_scale: TimeScale = field(default_factory=TimeScale)
    classes: list[str] = field(default_factory=list)
    """What the outcome's codes from 0 stand for. Empty for a continuous outcome."""
    patients: list[str] = field(default_factory=list)
    """Each sample's group or patient, or its own id where it has neither."""
    maleness: list[float] = field(default_factory=list)
    """Of each sample as it was loaded, from 0 to 1 by its Y genes. NaN where they show no sex."""
    cohort_names: list[str] = field(default_factory=list)
    """By the codes of `outcome.cohorts`, if several cohorts were pooled."""
    parts: list[Part] = field(default_factory=list)
    """How each of those was read."""
    batch_names: list[str] = field(default_factory=list)
    """By the codes of `outcome.batches`, if there are several batches."""
    batch_column: str = ""
    """The column that gave the batches, if any did."""
    symbols: dict[str, str] = field(default_factory=dict)
    """By id: the gene symbols that the matrix itself gives, as in a `gene_name` column."""
    absent_genes: list[str] = field(default_factory=list)
    """In a validation cohort: the training genes that its file lacks. Their rows are NaN."""
    obstacle: str = ""
    """In a validation cohort: why none of its genes can be scored, if so. All rows are then NaN."""
    unnormalised: str = ""
    """In a validation cohort of counts: why only weights that sum to zero can score it, if so."""
    always_kept: list[str] = field(default_factory=list)
    """The samples that `keep_samples` names."""
    simulated: bool = False
    sample_flow: list[Exclusion] = field(default_factory=list)
    gene_flow: list[Exclusion] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Sentences on how the files were understood. Some are an `Assumption`."""
    warnings: list[str] = field(default_factory=list)
    """Sentences that a reader must see before trusting a result, each with its remedy."""

    def assumptions(self) -> dict[str, list[Assumption]]:
        """Return those of each training cohort by its name, and then those of their pool."""
        by_part = {part.name: assumptions_among(part.notes) for part in self.parts}
        return by_part | {"all training" if by_part else "training": assumptions_among(self.notes)}

    def with_symbols(self, annotated: dict[str, str]) -> "Cohort":
        """Return the cohort with an annotation's symbols, which come before the matrix's own."""
        symbols, summed = self.symbols | annotated, self.coding.scale == "counts"
        offsets = probe_offsets(self.data.expression, self.genes, symbols, summed)
        return replace(self, symbols=symbols, coding=replace(self.coding, probe_offsets=offsets))

    def names_of(self, rows: Indices) -> np.ndarray:
        """Return the names of these rows of the expression matrix."""
        return self._gene_names[rows]

    def with_gene_names(self, tables: Mapping[str, Columns]) -> dict[str, Columns]:
        """Return the tables with a name for each row number in a column of genes."""
        named = {}
        for name, table in tables.items():
            of_genes = table.keys() & {"gene", "substitute"}
            named[name] = table | {column: self.names_of(table[column]) for column in of_genes}
        return named

    @cached_property
    def _gene_names(self) -> np.ndarray:
        return np.array(self.genes, dtype=object)


@dataclass(frozen=True)
class Member:
    name: str
    cohort: Cohort
    """With all its own genes, and without covariates, which are coded over all cohorts."""
    cells: dict[str, list[str]]
    """The columns of its sample table, with numbers written in one way and "" where missing."""
    patient_labels: list[list[str]]
    """Each way in which its samples' patients are named, such as by `group` or by a barcode."""
    spare_genes: list[str]
    """The rows of its counts that follow those of `cohort.genes`."""
    lacking: list[str]
    """The columns that `group`, `batch` or `technical` names and that it does not have."""
    has_gene_list: bool
    """Whether `genes` chose its genes, so that their loss is no surprise."""
    matrix_file: str


def probe_offsets(
    expression: Floats, ids: Sequence[str], symbols: Mapping[str, str], summed: bool
) -> dict[str, float]:
    """Return each probe's mean log value less its gene's, for the genes that have several.

    A gene's value is the mean of its probes' log values, or if `summed` the log of the sum of their
    counts, of which `expression` has log2(1 + count).
    """
    if not symbols:
        return {}
    means = means_and_sds(expression)[0]
    if summed:
        means = np.log2(np.maximum(np.exp2(means) - 1, _LEAST_COUNT))
    genes = defaultdict(list)
    for row, probe in enumerate(ids):
        if probe in symbols and not np.isnan(means[row]):
            genes[symbols[probe]].append(row)
    offsets: dict[str, float] = {}
    for rows in genes.values():
        if len(rows) > 1:
            level = np.logaddexp2.reduce(means[rows]) if summed else means[rows].mean()
            offsets |= {ids[row]: float(means[row] - level) for row in rows}
    return offsets
