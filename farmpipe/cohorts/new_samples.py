"""Samples that a frozen model is applied to, read as its training samples were."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.genes.matched_genes import lost_to_dates, match_rows, turned_by_genes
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
    empty_samples,
    log_expression,
    merge_repeated_genes,
)
from farmpipe.cohorts.values.floor import new_floor
from farmpipe.cohorts.values.scale import (
    check_scale,
    looks_unlogged,
    scale_warnings,
    shares_per_million,
)
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.cohort import Coding
from farmpipe.core.errors import InputError
from farmpipe.core.fits.typical import Typical
from farmpipe.core.rows import medians
from farmpipe.core.text import listing
from farmpipe.readers.files.source import COMMAND, Source
from farmpipe.readers.matrix import WorkingMatrix
from farmpipe.readers.matrix_files import read_grid
from farmpipe.readers.table_files import read_sample_table
from farmpipe.readers.tables.cells import is_number, name_key
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.quantities import Wanted
from farmpipe.readers.tables.sample_table import SampleTable

_LOGGED_TWICE = 1.5
"""Small values that lie this far below the training genes', in log2, were logs already."""


class NewSamples(NamedTuple):
    expression: Floats
    """(genes, samples) on the log scale: the genes asked for, NaN if the file lacks one."""
    covariates: Floats
    samples: list[str]
    notes: list[str]
    absent_genes: list[str]
    """The genes that were asked for and that the file lacks."""
    unnormalised: str
    """For counts: why only weights that sum to zero can score them, if so."""
    coding: Coding
    """The coding that reads further files as this one was read."""
    matrix: WorkingMatrix
    uncounted: Mask
    """The samples with too few counts to be normalised. Their expression is NaN."""
    gene_flow: Flow
    log_depth: Floats | None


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

    `selected` are the genes without which there is no score, and `annotation` is a table of probes
    and their symbols. The rest is as in `as_trained`.
    """
    known = {*genes, *coding.normalisation_genes}
    if isinstance(expression, Grid):
        grid = expression
    else:
        grid = _read(expression, samples, coding, scale, known)
    probes = Source.of(annotation, section=COMMAND) if annotation else None
    matrix, symbols = turned_by_genes(grid, sorted(known), symbols or {}, probes)
    if (corner := grid.labels[0][0]) in known and all(map(is_number, grid.columns)):
        raise grid.source.fault(
            f"it starts with the gene {corner}. Add a first line that names the samples."
        )
    if not samples:
        _set_covariates_apart(matrix, coding, known)
    matrix.drop_other_rows()
    notes = grid.notes + shares_per_million(matrix, scale or coding.scale)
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
    new = as_trained(
        matrix, everyone, covariates, genes, coding, scale, symbols, typical, marks_failures
    )
    notes += new.notes + scale_warnings(matrix, everyone, new.coding.scale)
    if repeated := [gene for gene, n in Counter(matrix.genes).items() if n > 1 and gene in known]:
        notes.append(f"Repeated genes were merged as in training: {listing(repeated)}.")
    return new._replace(notes=notes)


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


def _set_covariates_apart(matrix: WorkingMatrix, coding: Coding, genes: set[str]) -> None:
    """Take the covariates from among the genes, if the training table had them there."""
    named = {name_key(each.column) for each in coding.covariates}
    named &= set(map(name_key, coding.clinical_rows))
    if not named:
        return
    is_covariate = [name not in genes and name_key(name) in named for name in matrix.genes]
    if any(is_covariate):
        set_apart(matrix, np.array(is_covariate))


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


def as_trained(
    matrix: WorkingMatrix,
    samples: Indices,
    covariates: Floats,
    genes: Sequence[str],
    coding: Coding,
    scale: str | None,
    symbols: Mapping[str, str],
    typical: Typical | None,
    marks_failures: bool = False,
) -> NewSamples:
    """Give these samples the log expression of `genes`, whose symbols in training are `symbols`.

    Given what is `typical` of `genes`, a reversed scale is refused, and counts need no other genes.
    With `marks_failures`, a sample that has too few counts is marked and not refused.
    """
    matrix.values[np.isin(matrix.genes, coding.clinical_rows)] = np.nan
    stated, setting = scale or implied_scale(matrix), matrix.source.key("scale")
    zeroed = assumed_reference(matrix) if (stated or coding.scale) == "ct" else None
    is_linear_by_default = not stated and coding.scale == "linear" and coding.large_values
    may_be_logs = is_linear_by_default and not looks_unlogged(matrix, samples)
    coding, notes = _settle_scale(matrix, samples, coding, stated)
    flow = merge_repeated_genes(matrix, coding)
    known = list(dict.fromkeys([*genes, *coding.normalisation_genes]))
    # `extended` also has a row for each gene that several of the file's rows measure.
    extended, rows, sources, matching_notes = match_rows(matrix, flow, known, symbols, coding)
    notes += matching_notes
    found = np.array([rows.get(gene, -1) for gene in genes], dtype=np.intp)
    if len(found) and (found < 0).all():
        raise matrix.source.fault(
            f"it has none of the model's genes. It has {listing(matrix.genes)} (and on its other "
            f"side {listing(matrix.samples)}); the model has {listing(genes)}. If either "
            "has probes, or ids of another species, give a table of their symbols as annotation."
        )
    if zeroed is not None:
        reads_it = np.array([zeroed in sources.get(gene, ()) for gene in genes], dtype=bool)
        check_reference(matrix, zeroed, reads_it, typical)
    depth, unnormalised, uncounted = None, "", np.zeros(len(samples), dtype=bool)
    if coding.scale == "counts":
        whole_file = dict(zip(flow.names, flow.kept.tolist(), strict=True))
        usable = rows if coding.normalisation_genes else whole_file
        values, coding, count_notes, unnormalised, uncounted = normalise_new_counts(
            extended, found, samples, usable, coding, typical, marks_failures
        )
        notes += count_notes
        if not (unnormalised or uncounted.any()):
            depth = log_depth(matrix, flow.kept, samples)
    else:
        values = log_expression(extended, found, samples, coding.scale)
    if typical is not None:
        check_direction(values, typical, coding.scale, bool(stated), setting)
        # A pooled model, or weights that sum to zero, would take the lower level for an offset.
        if may_be_logs and medians((typical.mean - medians(values))[None])[0] > _LOGGED_TWICE:
            raise matrix.source.fault(
                "the values look logged, and the model was trained on unlogged ones. Set "
                f"{setting} to log or ct, or to linear if they are only small."
            )
    used = {row for gene in genes for row in sources.get(gene, ())}
    flow.drop("Not a training gene", (row not in used for row in flow.kept))
    names = distinct_names([matrix.samples[sample] for sample in samples])
    absent = [gene for gene in genes if gene not in rows]
    return NewSamples(
        values,
        covariates,
        names,
        notes,
        absent,
        unnormalised,
        coding,
        matrix,
        uncounted,
        flow,
        depth,
    )


def _settle_scale(
    matrix: WorkingMatrix, samples: Indices, coding: Coding, stated: str | None
) -> tuple[Coding, list[str]]:
    """Return the coding with this file's scale and floor, and notes. The values change by those."""
    scale = stated or coding.scale
    if not stated and scale != "ct" and coding.large_values and looks_unlogged(matrix, samples):
        check_no_wells(matrix)  # The values are as large as in training, so its scale holds.
        notes = []
    else:
        notes = check_scale(matrix, samples, None if not stated and scale == "log" else scale)
    if scale == "as_is":
        return replace(coding, scale="log", pseudocount=None), notes
    if scale == "log" and coding.pseudocount is not None:
        floor = new_floor(matrix.values, samples, coding.pseudocount, matrix.source.key("scale"))
        return replace(coding, scale=scale, pseudocount=floor.pseudocount), notes + floor.notes
    return replace(coding, scale=scale), notes
