"""Setting the cohorts side by side, on the genes that all have and with one coding."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from farmpipe.cohorts.covariates import coding_notes, learn_covariate
from farmpipe.cohorts.flow import Flow, count_unfit
from farmpipe.cohorts.ids import distinct_names
from farmpipe.cohorts.outcomes.suspect_values import covariate_warnings
from farmpipe.cohorts.pooling.clinical import check_covariate, pooled_table
from farmpipe.cohorts.pooling.datasets import pooled
from farmpipe.cohorts.pooling.genes import SharedGenes, shared_genes
from farmpipe.cohorts.pooling.outcomes import in_shared_classes, shared_outcome
from farmpipe.cohorts.pooling.patients import join_patients
from farmpipe.cohorts.pooling.values import SharedValues, gene_flow, on_shared_genes
from farmpipe.cohorts.sample_tables.clinical import clinical_table, encode
from farmpipe.config.inputs import PoolSettings
from farmpipe.core.arrays import Columns
from farmpipe.core.cohort import Coding, Cohort, Covariate, Exclusion, Member, Part
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Censored
from farmpipe.core.text import listing
from farmpipe.preprocess.screening import screen_cohorts
from farmpipe.readers.tables.sample_table import SampleTable


def pool_members(members: Sequence[Member], settings: PoolSettings) -> tuple[Cohort, Columns]:
    """Return the cohorts as one, in this order, and their clinical table."""
    _refuse_unknown_columns(members)
    members = in_shared_classes(members, settings)
    outcome, genes = shared_outcome(members, settings), shared_genes(members)
    samples, table = _sample_names(members), pooled_table(members)
    covariates, level_notes = [], []
    for setting in settings.covariates:
        column = table.column(setting.column, "covariates")
        lacking_levels = check_covariate(members, column, setting)
        covariates.append(learn_covariate(column, samples, setting))
        level_notes += coding_notes(column, samples, setting) + lacking_levels
    coded = encode(table, samples, covariates)

    values = [
        on_shared_genes(member, genes.names, rows, names)
        for member, rows, names in zip(members, genes.rows, genes.row_names, strict=True)
    ]
    coding = _coding(members, genes, values, covariates, settings)
    data = pooled([part.data for part in values])
    patients = join_patients(members, genes.named, data, settings)
    data = replace(data, covariates=coded.values, groups=patients.groups)
    if outcome.horizon:
        data = replace(data, outcome=replace(data.outcome, horizon=outcome.horizon))
    flow = Flow("Genes that every cohort has", genes.names)
    unfit_notes = count_unfit(flow, screen_cohorts(data)[0])

    cohorts = [member.cohort for member in members]
    warnings = [
        f"Cohort {member.name}: {text}" for member in members for text in member.cohort.warnings
    ]
    warnings += outcome.warnings + genes.warnings + patients.warnings
    known = {*genes.names, *coding.normalisation_genes}
    cohort = Cohort(
        data,
        genes.names,
        samples,
        coding,
        outcome_name=outcome.name,
        time_scale=outcome.time_scale,
        classes=outcome.classes,
        patients=[patient for each in cohorts for patient in each.patients],
        maleness=[value for cohort in cohorts for value in cohort.maleness],
        cohort_names=[member.name for member in members],
        parts=_parts(members, genes),
        batch_names=[name for member in members for name in _batch_names(member)],
        batch_column=" or ".join(
            {each.batch_column: None for each in cohorts if each.batch_column}
        ),
        simulated=any(each.simulated for each in cohorts),
        sample_flow=_sample_flow(members),
        gene_flow=flow.steps,
        notes=outcome.notes + patients.notes + level_notes + coded.notes + unfit_notes,
        warnings=warnings + covariate_warnings(coding.terms, coded.values, samples),
    )
    symbols = {gene: symbol for gene, symbol in genes.symbols.items() if gene in known}
    return cohort.with_symbols(symbols), _clinical(cohort, table)


def _refuse_unknown_columns(members: Sequence[Member]) -> None:
    for column in members[0].lacking:
        if all(column in member.lacking for member in members):
            raise InputError(
                f"No cohort has a column {column}, which group, batch or technical names. "
                "Correct it or remove it. Each cohort is a batch without any setting."
            )


def _sample_names(members: Sequence[Member]) -> list[str]:
    """Return each sample's id, followed by its cohort where another cohort has that id too."""
    uses = Counter(sample for member in members for sample in member.cohort.samples)
    return distinct_names(
        [
            sample if uses[sample] == 1 else f"{sample} ({member.name})"
            for member in members
            for sample in member.cohort.samples
        ]
    )


def _batch_names(member: Member) -> list[str]:
    return [f"{member.name} / {batch}" for batch in member.cohort.batch_names] or [member.name]


def _coding(
    members: Sequence[Member],
    genes: SharedGenes,
    values: list[SharedValues],
    covariates: list[Covariate],
    settings: PoolSettings,
) -> Coding:
    """Return how new samples are read: as the cohorts were where they agree, and else as logs.

    New counts are normalised by the profile of the largest cohort of counts.
    """
    codings = [member.cohort.coding for member in members]
    profile = max(values, key=lambda part: (bool(part.profile), len(part.data))).profile
    averaged = {gene for each in codings for gene in each.averaged_genes or ()}
    for rows in genes.rows:
        averaged.update(compress(genes.names, (len(merged) > 1 for merged in rows)))
    coding = Coding(
        averaged_genes=sorted(averaged),
        normalisation_genes=list(profile),
        covariates=covariates,
        profile=list(profile.values()),
        clinical_rows=sorted({row for each in codings for row in each.clinical_rows}),
        outcome_transform=settings.outcome.transform or "none",
        outcome_unit=max(each.outcome_unit for each in codings),
        outcome=settings.outcome.model_dump(mode="json", exclude_defaults=True),
    )
    if len({each.scale for each in codings}) == 1:
        is_large = all(each.large_values for each in codings)
        coding = replace(coding, scale=codings[0].scale, large_values=is_large)
    if pseudocounts := {each.pseudocount for each in codings} - {None}:
        is_shared = all(each.pseudocount == codings[0].pseudocount for each in codings)
        coding = replace(coding, pseudocount=pseudocounts.pop() if is_shared else 1.0)
    if len({each.quantity for each in codings}) == 1:
        coding = replace(coding, quantity=codings[0].quantity)
    return coding


def _parts(members: Sequence[Member], genes: SharedGenes) -> list[Part]:
    return [
        Part(
            name=member.name,
            scale=member.cohort.coding.scale,
            ids=member.cohort.samples,
            outcome_name=member.cohort.outcome_name,
            classes=member.cohort.classes,
            time_scale=member.cohort.time_scale,
            genes=len(member.cohort.genes),
            cost=cost,
            sample_flow=member.cohort.sample_flow,
            gene_flow=gene_flow(member, rows),
            notes=member.cohort.notes,
        )
        for member, rows, cost in zip(members, genes.rows, genes.costs, strict=True)
    ]


def _sample_flow(members: Sequence[Member]) -> list[Exclusion]:
    left = sum(member.cohort.sample_flow[0].left for member in members)
    steps = [Exclusion("Samples in the expression files", 0, left)]
    for member in members:
        exclusions = member.cohort.sample_flow[1:]
        if removed := sum(step.removed for step in exclusions):
            left -= removed
            reasons = listing(step.reason for step in exclusions)
            steps.append(Exclusion(f"Left out of {member.name}", removed, left, reasons))
    return steps


def _clinical(cohort: Cohort, table: SampleTable) -> Columns:
    """Return the clinical table, with each sample's cohort and its outcome on the study's scale."""
    outcome = cohort.data.outcome
    assert outcome.cohorts is not None
    clinical = clinical_table(table, cohort.samples, cohort.coding.covariates)
    heading = "training cohort" if "cohort" in clinical else "cohort"
    added: Columns = {heading: [cohort.cohort_names[code] for code in outcome.cohorts]}
    if not outcome.predicts_risk:
        added[cohort.outcome_name] = outcome.value
    if isinstance(outcome, Censored):
        has_time = np.array([bool(part.time_scale.name) for part in cohort.parts])
        added[cohort.time_scale.name] = np.where(has_time[outcome.cohorts], outcome.time, np.nan)
    return clinical | added
