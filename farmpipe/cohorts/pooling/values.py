"""One cohort's values on the shared genes. No other cohort's values have a say in them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.values.counts import FEWEST_NORMALISATION_GENES
from farmpipe.core.arrays import Floats
from farmpipe.core.cohort import Exclusion, Member
from farmpipe.core.counts import Counts
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError
from farmpipe.core.text import listing
from farmpipe.readers.matrix import merged_rows


class SharedValues(NamedTuple):
    data: Dataset
    profile: dict[str, float]
    """For counts: the typical count of each gene by which a sample is normalised."""


def on_shared_genes(
    member: Member, names: list[str], rows: list[list[int]], row_names: list[str]
) -> SharedValues:
    """Give each of `names` the mean of its `rows` of log expression, or the sum of their counts."""
    data = member.cohort.data
    if not data.counts:
        expression = collapsed(data.expression, rows, summed=False)
        return SharedValues(replace(data, expression=expression), {})
    if len(names) < FEWEST_NORMALISATION_GENES:
        spare = _unshared_rows(names, rows, row_names)
    else:
        spare = {}
    reads = collapsed(data.counts[0].values, [*rows, *spare.values()], summed=True)
    _refuse_empty_samples(member, reads)
    counts = Counts(reads, len(names))
    profile, all_names = counts.profile(), [*names, *spare]
    data = replace(
        data,
        expression=counts.log_expression(profile),
        floors={0: counts.expression_floor(profile)},
        counts={0: counts},
    )
    genes = [all_names[row] for row in profile.rows]
    return SharedValues(data, dict(zip(genes, profile.counts.tolist(), strict=True)))


def _unshared_rows(
    names: list[str], rows: list[list[int]], row_names: list[str]
) -> dict[str, list[int]]:
    used, taken = {row for of_gene in rows for row in of_gene}, {"", *names}
    spare: dict[str, list[int]] = {}
    for row, name in enumerate(row_names):
        if row not in used and name not in taken:
            spare.setdefault(name, []).append(row)
    return spare


def collapsed(values: Floats, rows: list[list[int]], summed: bool) -> Floats:
    """Return a row for each list of rows: their sum, or their mean."""
    merged = values[[of_gene[0] for of_gene in rows]]
    for gene, of_gene in enumerate(rows):
        if len(of_gene) > 1:
            merged[gene] = merged_rows(values[of_gene].astype(np.float64), summed)
    return merged


def _refuse_empty_samples(member: Member, reads: Floats) -> None:
    if empty := [member.cohort.samples[i] for i in np.flatnonzero(~(reads > 0).any(axis=0))]:
        raise InputError(
            f"Cohort {member.name}: {listing(empty)} has no read in the genes that all cohorts "
            "share. Leave such samples out with data.subset."
        )


def gene_flow(member: Member, rows: list[list[int]]) -> list[Exclusion]:
    """Return the cohort's flow of genes, from its file to those that all cohorts have."""
    cohort = member.cohort
    used, firsts = {row for of_gene in rows for row in of_gene}, {of_gene[0] for of_gene in rows}
    flow = Flow("", cohort.genes)
    flow.drop("Not in every cohort", (row not in used for row in flow.kept.tolist()))
    how = "summed" if cohort.data.counts else "averaged"
    flow.drop(f"Further row of a gene, {how}", (row not in firsts for row in flow.kept.tolist()))
    return cohort.gene_flow + flow.steps[1:]
