"""The steps that make every cohort.

`select_samples` reads one cohort's files, and needs to know nothing of any other cohort. The genes
and the coding are then learned from the selection or taken from a trained cohort, and `assemble`
puts the parts together.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from farmpipe.cohorts.batch_columns import BatchRule, batch_columns
from farmpipe.cohorts.batches import Batches, find_batches
from farmpipe.cohorts.clinical import CodedCovariates
from farmpipe.cohorts.expression import LogExpression
from farmpipe.cohorts.groups import Groups, check_group_repeats, check_tissues, find_groups
from farmpipe.cohorts.ids import distinct_names
from farmpipe.cohorts.outcomes import NamedOutcome, OutcomeReading, outcome_columns, read_outcome
from farmpipe.cohorts.samples import SampleFilter, keep_subset, read_samples
from farmpipe.cohorts.suspect_values import covariate_warnings
from farmpipe.config.files import CohortFiles
from farmpipe.config.inputs import GroupSettings
from farmpipe.config.outcome import OutcomeSettings
from farmpipe.core.arrays import Indices
from farmpipe.core.cohort import Coding, Cohort, Exclusion
from farmpipe.core.dataset import Dataset
from farmpipe.readers.annotation import read_symbols
from farmpipe.readers.formats import tcga
from farmpipe.readers.matrix import WorkingMatrix
from farmpipe.readers.sample_table import SampleTable


@dataclass(frozen=True)
class Recipe:
    """What to read for one cohort, with all that it inherits filled in."""

    section: str
    """The part of the config whose keys a message should name."""
    files: CohortFiles
    outcome: OutcomeSettings
    group: GroupSettings | None
    columns: list[str]
    """The columns that will be needed beside the outcome's. They help to find a table's header."""
    batch: BatchRule
    reading: OutcomeReading
    group_is_optional: bool = False
    """Whether the group was set for another cohort, so that this one may lack it or any repeat."""
    tables_are_optional: bool = False
    """Whether the sample tables were given for another matrix, so that they may not apply."""
    usual_scale: str | None = None
    """That of training. It chooses among a file's quantities, such as counts and TPM."""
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
    groups: Groups
    batches: Batches
    flow: list[Exclusion]
    notes: list[str]
    warnings: list[str]

    @property
    def ids(self) -> list[str]:
        """The samples' ids as the matrix has them."""
        return [self.matrix.samples[column] for column in self.kept]


def select_samples(recipe: Recipe, folder: Path) -> Selection:
    """Read a cohort's files, keep its subset with a known outcome, and find its groups."""
    files = recipe.files
    columns = [*outcome_columns(recipe.outcome), *recipe.columns]
    samples = read_samples(
        files, folder, recipe.section, columns, recipe.tables_are_optional, recipe.usual_scale
    )
    if files.annotation:
        matrix = samples.matrix
        matrix.symbols |= read_symbols(files.annotation, matrix.genes, folder, recipe.section)
    # A subset may rightly leave one sample a patient, so the group is judged before it.
    group = _usable_group(samples, recipe)
    keep_subset(samples, files.subset)
    samples.drop(
        "Replicate of a training sample", (row in recipe.replicates for row in samples.flow.kept)
    )
    outcome = read_outcome(samples, recipe.outcome, recipe.reading)
    if tcga.SAMPLE_TYPE not in files.subset:
        check_tissues(samples, outcome.outcome)
    divisions = batch_columns(samples, recipe.batch, _roles(recipe))
    groups = find_groups(samples, group, files.scale, [column.codes for column in divisions])
    batches = find_batches(divisions, outcome.outcome, groups.codes, bool(recipe.batch.named))
    return Selection(
        recipe=recipe,
        matrix=samples.matrix,
        kept=samples.flow.kept,
        names=distinct_names(samples.names),
        table=samples.table.take(samples.flow.kept),
        outcome=outcome._replace(outcome=replace(outcome.outcome, batches=batches.codes)),
        groups=groups._replace(codes=batches.groups),
        batches=batches,
        flow=samples.flow.steps,
        notes=samples.notes + groups.notes + batches.notes,
        warnings=samples.warnings + groups.warnings,
    )


def _roles(recipe: Recipe) -> dict[str, str]:
    """Say what each column that a setting names is used for."""
    roles = dict.fromkeys(recipe.columns, "a covariate")
    if recipe.group:
        roles[recipe.group.column] = "the group"
    return roles | dict.fromkeys(outcome_columns(recipe.outcome), "the outcome")


def _usable_group(samples: SampleFilter, recipe: Recipe) -> GroupSettings | None:
    if recipe.group is None:
        return None
    if recipe.group_is_optional:
        return recipe.group if samples.table.find(recipe.group.column) else None
    check_group_repeats(samples, recipe.group)
    return recipe.group


def assemble(
    selection: Selection, coding: Coding, covariates: CodedCovariates, expression: LogExpression
) -> Cohort:
    """Make the cohort from its samples and from the values that `coding` gave them."""
    recipe, groups = selection.recipe, selection.groups
    named = selection.outcome
    doubts = covariate_warnings(coding.terms, covariates.values, selection.names)
    return Cohort(
        Dataset(
            expression.values,
            named.outcome,
            covariates.values,
            groups.codes,
            {} if expression.floor is None else {0: expression.floor},
            expression.log_depth,
            {} if expression.counts is None else {0: expression.counts},
        ),
        expression.genes,
        selection.names,
        coding,
        outcome_name=named.name,
        time_scale=named.time_scale,
        classes=named.classes,
        patients=groups.patients,
        symbols=selection.matrix.symbols,
        batch_names=selection.batches.names,
        batch_column=selection.batches.column,
        absent_genes=expression.absent_genes,
        simulated=recipe.files.simulated,
        sample_flow=selection.flow,
        gene_flow=expression.flow.steps,
        notes=selection.notes + covariates.notes + expression.notes,
        warnings=selection.warnings + doubts,
    )
