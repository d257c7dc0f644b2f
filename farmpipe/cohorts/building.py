"""The steps that make every cohort.

`select_samples` reads one cohort's files, and needs to know nothing of any other cohort. The genes
and the coding are then learned from the selection or taken from a trained cohort, and `assemble`
puts the parts together.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from farmpipe.cohorts.audit.auditing import Audit, audit, set_aside_failed
from farmpipe.cohorts.audit.groups import check_group_repeats, check_tissues
from farmpipe.cohorts.audit.witnesses import is_listed
from farmpipe.cohorts.ids import distinct_names
from farmpipe.cohorts.outcomes.reading import (
    NamedOutcome,
    OutcomeReading,
    outcome_columns,
    read_outcome,
)
from farmpipe.cohorts.outcomes.suspect_values import covariate_warnings
from farmpipe.cohorts.sample_tables.clinical import CodedCovariates
from farmpipe.cohorts.sample_tables.cohort_files import read_samples
from farmpipe.cohorts.sample_tables.samples import SampleFilter, keep_subset
from farmpipe.cohorts.values.expression import LogExpression
from farmpipe.config.files import CohortFiles
from farmpipe.config.inputs import AuditSettings, GroupSettings
from farmpipe.config.outcome import OutcomeSettings
from farmpipe.core.arrays import Indices
from farmpipe.core.cohort import Coding, Cohort, Exclusion
from farmpipe.core.dataset import Dataset
from farmpipe.readers.files.source import Source
from farmpipe.readers.formats.archives import tcga
from farmpipe.readers.genes.annotation import read_annotation
from farmpipe.readers.matrix import WorkingMatrix
from farmpipe.readers.tables.sample_table import SampleTable

_REPLICATE = "Looks like a replicate of a training sample"


@dataclass(frozen=True)
class Recipe:
    """What to read for one cohort, with all that it inherits filled in."""

    section: str
    """The part of the config whose keys a message should name."""
    files: CohortFiles
    outcome: OutcomeSettings
    audit: AuditSettings
    columns: list[str]
    """The columns that will be needed beside the outcome's. They help to find a table's header."""
    reading: OutcomeReading
    is_one_of_several: bool = False
    """Whether `audit` serves other cohorts too, so that this one may lack its columns."""
    tables_are_optional: bool = False
    """Whether the sample tables were given for another matrix, so that they may not apply."""
    usual_scale: str | None = None
    """The scale of training, which chooses among a file's quantities, such as counts and TPM."""
    replicates: tuple[int, ...] = ()
    """The matrix's columns to leave out because they replicate samples of training."""


@dataclass(frozen=True)
class Selection:
    """The samples that a cohort keeps, before its genes are chosen and its values coded."""

    recipe: Recipe
    matrix: WorkingMatrix
    kept: Indices
    """The matrix's column for each sample."""
    names: list[str]
    """The samples' ids, with repeats numbered."""
    table: SampleTable
    """A row for each kept sample."""
    outcome: NamedOutcome
    audit: Audit
    flow: list[Exclusion]
    notes: list[str]
    warnings: list[str]

    @property
    def ids(self) -> list[str]:
        """The samples' ids as the matrix has them."""
        return [self.matrix.samples[column] for column in self.kept]


Reader = Callable[[Recipe, Path], SampleFilter]


def read_files(recipe: Recipe, folder: Path) -> SampleFilter:
    columns = [*outcome_columns(recipe.outcome), *recipe.columns]
    optional, scale = recipe.tables_are_optional, recipe.usual_scale
    return read_samples(recipe.files, folder, recipe.section, columns, optional, scale)


def select_samples(recipe: Recipe, folder: Path, read: Reader) -> Selection:
    """Read a cohort's files, keep its subset with a known outcome, and audit that."""
    files, samples = recipe.files, read(recipe, folder)
    if files.annotation:
        annotation = Source.of(files.annotation, folder, recipe.section)
        symbols, notes = read_annotation(annotation, samples.matrix.genes)
        samples.matrix.symbols |= symbols
        samples.notes += notes
    # A subset may rightly leave one sample a patient, so the group is judged before it.
    group = _usable_group(samples, recipe)
    keep_subset(samples, files.subset)
    set_aside_failed(samples, files.scale, recipe.audit.keep_samples)
    samples.drop(_REPLICATE, (row in recipe.replicates for row in samples.flow.kept))
    outcome = read_outcome(samples, recipe.outcome, recipe.reading)
    if tcga.SAMPLE_TYPE not in files.subset:
        check_tissues(samples, outcome.outcome)
    settings = recipe.audit.model_copy(update={"group": group})
    found = audit(
        samples, outcome.outcome, files.scale, settings, _roles(recipe), recipe.is_one_of_several
    )
    return Selection(
        recipe=recipe,
        matrix=samples.matrix,
        kept=samples.flow.kept,
        names=distinct_names(samples.names),
        table=samples.table.take(samples.flow.kept),
        outcome=outcome._replace(outcome=found.outcome),
        audit=found,
        flow=samples.flow.steps,
        notes=samples.notes,
        warnings=samples.warnings,
    )


def _roles(recipe: Recipe) -> dict[str, str]:
    """Say what each column that a setting names is used for."""
    roles = dict.fromkeys(recipe.columns, "a covariate")
    if recipe.audit.group:
        roles[recipe.audit.group.column] = "the group"
    return roles | dict.fromkeys(outcome_columns(recipe.outcome), "the outcome")


def _usable_group(samples: SampleFilter, recipe: Recipe) -> GroupSettings | None:
    if recipe.audit.group is None:
        return None
    if recipe.is_one_of_several:
        return recipe.audit.group if samples.table.find(recipe.audit.group.column) else None
    check_group_repeats(samples, recipe.audit.group)
    return recipe.audit.group


def assemble(
    selection: Selection, coding: Coding, covariates: CodedCovariates, expression: LogExpression
) -> Cohort:
    """Make the cohort from its samples and from the values that `coding` gave them."""
    recipe, found = selection.recipe, selection.audit
    named = selection.outcome
    doubts = covariate_warnings(coding.terms, covariates.values, selection.names)
    return Cohort(
        Dataset(
            expression.values,
            named.outcome,
            covariates.values,
            found.batches.groups,
            {} if expression.floor is None else {0: expression.floor},
            found.log_depth if expression.log_depth is None else expression.log_depth,
            {} if expression.counts is None else {0: expression.counts},
            tuple(found.technical),
        ),
        expression.genes,
        selection.names,
        coding,
        outcome_name=named.name,
        time_scale=named.time_scale,
        classes=named.classes,
        patients=found.groups.patients,
        maleness=found.maleness.tolist(),
        symbols=selection.matrix.symbols,
        batch_names=found.batches.names,
        batch_column=found.batches.column,
        absent_genes=expression.absent_genes,
        always_kept=list(
            compress(selection.names, is_listed(selection.ids, recipe.audit.keep_samples))
        ),
        simulated=recipe.files.simulated,
        sample_flow=selection.flow,
        gene_flow=expression.flow.steps,
        notes=selection.notes + covariates.notes + expression.notes,
        warnings=selection.warnings + doubts,
    )
