"""Samples that a frozen model is applied to, read as its training samples were."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.genes.matched_genes import lost_to_dates, match_rows, side_with_genes
from farmpipe.cohorts.ids import distinct_names
from farmpipe.cohorts.sample_tables.clinical import encode
from farmpipe.cohorts.sample_tables.join import join
from farmpipe.cohorts.sample_tables.one_table import set_apart
from farmpipe.cohorts.values.counts import log_depth, normalise_new_counts
from farmpipe.cohorts.values.cycles import (
    assumed_reference,
    check_no_wells,
    check_reference,
    implied_scale,
)
from farmpipe.cohorts.values.direction import check_direction
from farmpipe.cohorts.values.expression import (
    LogExpression,
    empty_samples,
    log_expression,
    merge_repeated_genes,
)
from farmpipe.cohorts.values.floor import new_floor
from farmpipe.cohorts.values.scale import check_scale, looks_unlogged, scale_warnings
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.cohort import Coding
from farmpipe.core.errors import InputError
from farmpipe.core.fits.typical import Typical
from farmpipe.core.rows import medians
from farmpipe.core.text import listing
from farmpipe.readers.files.source import COMMAND, Source
from farmpipe.readers.genes.annotation import read_symbols
from farmpipe.readers.matrix import WorkingMatrix, orient
from farmpipe.readers.matrix_files import read_grid
from farmpipe.readers.table_files import read_sample_table
from farmpipe.readers.tables.cells import is_number, name_key
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.quantities import Wanted
from farmpipe.readers.tables.sample_table import SampleTable

_LOGGED_TWICE = 1.5
"""In log2. Small values that lie this far below the training genes' were logs already."""


class NewSamples(NamedTuple):
    expression: Floats
    """(genes, samples) on the log scale: the genes asked for, NaN if the file lacks one."""
    covariates: Floats
    samples: list[str]
    notes: list[str]
    absent_genes: list[str]
    """Those that were asked for and that the file lacks."""
    unnormalised: str
    """For counts: why only weights that sum to zero can score them, if so."""
    coding: Coding
    """What reads further files as this one was read."""
    matrix: WorkingMatrix
    uncounted: Mask
    """The samples with too few counts to be normalised. Their expression is NaN."""


class Aligned(NamedTuple):
    expression: LogExpression
    unnormalised: str
    coding: Coding
    uncounted: Mask
    """These three are as in `NewSamples`."""


def read_new_samples(
    expression: Path | Source | Grid,
    samples: Sequence[Path | Source | SampleTable],
    genes: list[str],
    coding: Coding,
    scale: str | None = None,
    selected: Sequence[str] = (),
    symbols: Mapping[str, str] | None = None,
    annotation: Path | Source | None = None,
    typical: Typical | None = None,
    marks_failures: bool = False,
) -> NewSamples:
    """Read every sample of the file, in its order. `scale` is by default that of training.

    `selected` are the genes without which there is no score. `symbols` are those of the training
    genes, and `annotation` is a table of probes and their symbols. The rest is as in `align`.
    """
    known = {*genes, *coding.normalisation_genes}
    grid = (
        expression
        if isinstance(expression, Grid)
        else _read(expression, samples, coding, scale, known)
    )
    notes = list(grid.notes)
    matrix, symbols = _read_matrix(grid, sorted(known), symbols or {}, annotation)
    if (corner := grid.labels[0][0]) in known and all(map(is_number, grid.columns)):
        raise grid.source.fault(
            f"it starts with the gene {corner}. Add a first line that names the samples."
        )
    if not samples:
        matrix = _with_own_covariates(matrix, coding, known)
    matrix.drop_other_rows()
    if empty := list(compress(matrix.samples, empty_samples(matrix, None))):
        raise grid.source.fault(
            f"there are no values for {listing(empty)}. Remove the samples that were not measured."
        )
    if lost := lost_to_dates(matrix, selected):
        raise grid.source.fault(lost)
    if lost := lost_to_dates(matrix, sorted(known)):
        notes.append(lost)
    covariates = _read_covariates(matrix, samples, coding)
    everyone = np.arange(len(matrix.samples))
    aligned, unnormalised, coding, uncounted = align(
        matrix, everyone, genes, coding, scale, "--scale", symbols, typical, marks_failures
    )
    names = distinct_names(matrix.samples)
    notes += aligned.notes + scale_warnings(matrix, everyone, coding.scale, "--scale")
    if repeated := [gene for gene, n in Counter(matrix.genes).items() if n > 1 and gene in known]:
        notes.append(f"Repeated genes were merged as in training: {listing(repeated)}.")
    return NewSamples(
        aligned.values,
        covariates,
        names,
        notes,
        aligned.absent_genes,
        unnormalised,
        coding,
        matrix,
        uncounted,
    )


def _read(
    expression: Path | Source,
    samples: Sequence[Path | Source | SampleTable],
    coding: Coding,
    scale: str | None,
    genes: set[str],
) -> Grid:
    """Read the quantity of training unless another scale is stated, and any covariates as text."""
    source = Source.of(expression, section=COMMAND)
    files = [Source.of(table).path for table in samples if not isinstance(table, SampleTable)]
    trained = coding.quantity if scale in (None, coding.scale) else None
    columns = [each.column for each in coding.covariates if each.column not in genes]
    wanted = Wanted(source.quantity, scale or coding.scale, trained, columns, files)
    return read_grid(source, wanted)


def _read_matrix(
    grid: Grid, known: list[str], symbols: Mapping[str, str], annotation: Path | Source | None
) -> tuple[WorkingMatrix, Mapping[str, str]]:
    """Turn the grid by where the `known` genes are, and return their symbols too.

    The annotation may be of the file's probes, or of those of a model that has no symbols.
    """
    annotated = {}
    if annotation:
        annotated = read_symbols(
            annotation, [*grid.row_ids, *grid.columns, *known], section=COMMAND
        )
    symbols = {**annotated, **symbols}
    matrix = orient(grid, grid.source.genes_in or side_with_genes(grid, known, symbols, annotated))
    matrix.symbols |= annotated
    return matrix, symbols


def _with_own_covariates(matrix: WorkingMatrix, coding: Coding, genes: set[str]) -> WorkingMatrix:
    """Take the covariates from among the genes, if the model's own table had them there."""
    named = {name_key(each.column) for each in coding.covariates}
    named &= set(map(name_key, coding.clinical_rows))
    if not named:
        return matrix
    is_covariate = np.array(
        [name not in genes and name_key(name) in named for name in matrix.genes]
    )
    return set_apart(matrix, is_covariate) if is_covariate.any() else matrix


def _read_covariates(
    matrix: WorkingMatrix, tables: Sequence[Path | Source | SampleTable], coding: Coding
) -> Floats:
    columns = [covariate.column for covariate in coding.covariates]
    if not columns:
        return np.empty((0, len(matrix.samples)))
    if not tables and not all(map(matrix.described.find, columns)):
        raise InputError(f"The model needs the covariates {listing(columns, 10)}. Give --samples.")
    read = [
        table
        if isinstance(table, SampleTable)
        else read_sample_table(Source.of(table, section=COMMAND), columns)
        for table in tables
    ]
    joined = join(matrix, read, None)
    pairs = zip(matrix.samples, joined.is_listed, strict=True)
    if unlisted := [sample for sample, is_listed in pairs if not is_listed]:
        raise InputError(f"--samples has no row for {listing(unlisted)}, so no covariates.")
    return encode(joined.table, matrix.samples, coding.covariates).values


def align(
    matrix: WorkingMatrix,
    samples: Indices,
    genes: Sequence[str],
    coding: Coding,
    scale: str | None,
    setting: str,
    symbols: Mapping[str, str],
    typical: Typical | None,
    marks_failures: bool = False,
) -> Aligned:
    """Return log expression with `genes` as rows. Messages name `setting` for the scale.

    `symbols` are those of the training genes. Given what is `typical` of `genes`, a reversed scale
    is refused, and counts need no other genes. `marks_failures` lets pass a sample without counts.
    """
    matrix.values[np.isin(matrix.genes, coding.clinical_rows)] = np.nan
    scale = scale or implied_scale(matrix)
    zeroed = assumed_reference(matrix) if (scale or coding.scale) == "ct" else None
    is_as_trained = scale is None and coding.large_values and coding.scale != "ct"
    is_unlogged = is_as_trained and looks_unlogged(matrix, samples)
    if is_unlogged:
        check_no_wells(matrix, setting)
        notes = []
    else:
        inherited = None if coding.scale == "log" else coding.scale
        notes = check_scale(matrix, samples, scale or inherited, setting)
    is_stated, scale = scale is not None, scale or coding.scale
    if scale == "as_is":
        scale, coding = "log", replace(coding, pseudocount=None)
    elif scale == "log" and coding.pseudocount is not None:
        floor = new_floor(matrix.values, samples, coding.pseudocount, setting)
        notes, coding = notes + floor.notes, replace(coding, pseudocount=floor.pseudocount)
    coding_of_file = replace(coding, scale=scale)
    flow = merge_repeated_genes(matrix, coding_of_file)
    known = list(dict.fromkeys([*genes, *coding.normalisation_genes]))
    matched = match_rows(matrix, flow, known, symbols, coding_of_file)
    matrix, rows = matched.matrix, matched.rows
    notes += matched.notes
    found = np.array([rows.get(gene, -1) for gene in genes], dtype=np.intp)
    if len(found) and (found < 0).all():
        raise matrix.source.fault(
            f"it has none of the model's genes. It has {listing(matrix.genes)} (and on its other "
            f"side {listing(matrix.samples)}); the model has {listing(genes)}. If either "
            "has probes, or ids of another species, give a table of their symbols as annotation."
        )
    if zeroed is not None:
        reads_it = np.array([zeroed in matched.sources.get(gene, ()) for gene in genes], dtype=bool)
        check_reference(matrix, zeroed, reads_it, typical)
    depth, unnormalised, uncounted = None, "", np.zeros(len(samples), dtype=bool)
    if scale == "counts":
        whole_file = dict(zip(flow.names, flow.kept.tolist(), strict=True))
        usable = rows if coding.normalisation_genes else whole_file
        values, coding, count_notes, unnormalised, uncounted = normalise_new_counts(
            matrix, found, samples, usable, coding, typical, marks_failures
        )
        notes += count_notes
        if not (unnormalised or uncounted.any()):
            depth = log_depth(matrix, flow.kept, samples)
    else:
        values = log_expression(matrix, found, samples, scale)
    if typical is not None:
        check_direction(values, typical, scale, is_stated, setting)
        if is_as_trained and scale == "linear" and not is_unlogged:
            _refuse_second_log(matrix, values, typical, setting)
    used = {row for gene in genes for row in matched.sources.get(gene, ())}
    flow.drop("Not a training gene", (row not in used for row in flow.kept))
    absent = [gene for gene in genes if gene not in rows]
    expression = LogExpression(values, list(genes), absent, flow, notes, log_depth=depth)
    return Aligned(expression, unnormalised, replace(coding, scale=scale), uncounted)


def _refuse_second_log(
    matrix: WorkingMatrix, values: Floats, typical: Typical, setting: str
) -> None:
    """A pooled model, or weights that sum to zero, would take the lower level for an offset."""
    if medians((typical.mean - medians(values))[None])[0] > _LOGGED_TWICE:
        raise matrix.source.fault(
            "the values look logged, and the model was trained on unlogged ones. Set "
            f"{setting} to log or ct, or to linear if they are only small."
        )
