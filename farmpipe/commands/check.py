"""`farmpipe check`: what the config and the files were understood to say."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from farmpipe.cohorts.audit.explained import is_measurement
from farmpipe.cohorts.audit.hurdles import hurdle_warnings
from farmpipe.cohorts.loading import load_cohort, load_member
from farmpipe.cohorts.pooling import pool_members
from farmpipe.cohorts.validation import load_validation_cohort
from farmpipe.commands.check_outcomes import check_outcomes
from farmpipe.commands.compared import absent_notes, check_given_genes
from farmpipe.commands.shared_genes import lacks_genes, shared_genes_advice
from farmpipe.config import CONFIG_FILE
from farmpipe.config.outcomes import validate_study
from farmpipe.config.reading import read_yaml
from farmpipe.config.root import Config
from farmpipe.core.arrays import Columns
from farmpipe.core.assumptions import Assumption, assumptions_among
from farmpipe.core.choices import Standardize
from farmpipe.core.cohort import Cohort, Exclusion, Part
from farmpipe.core.dataset import check_enough_to_fit
from farmpipe.core.outcomes import Outcome
from farmpipe.core.text import counted, listing
from farmpipe.deploy.screening import foreseen_obstacles, set_aside_outliers
from farmpipe.evaluation.measures.resampling import RandomSplits
from farmpipe.evaluation.subgroups import subgroups_of
from farmpipe.evaluation.testability import (
    design_warnings,
    too_few_to_tell,
)
from farmpipe.readers.genes.annotation import read_symbols


def check(study: Path) -> None:
    """Read every cohort as a run would, and print what was found."""
    config = validate_study(read_yaml(study / CONFIG_FILE))
    if isinstance(config, Config):
        _check_one_outcome(config, study)
    else:
        check_outcomes(config, study)


def _check_one_outcome(config: Config, study: Path) -> None:
    cohort, clinical = (_check_pooled if config.cohort_names else _check_single)(config, study)
    for column, levels in subgroups_of(config.subgroup_columns, clinical, cohort).items():
        sizes = (f"{level} ({samples.sum():,})" for level, samples in levels.items())
        print(f"Subgroups by {column}: {', '.join(sizes)}.\n")
    plan, lacking = _plan(cohort, config), []
    rows, warnings = check_given_genes(config, cohort, study)
    warnings += len(cohort.warnings)
    assumptions = list(cohort.assumptions().items())
    panel = config.panel
    any_offset = config.primary_method == "panel" and panel.sum_to_zero and panel.size > 1
    for entry in config.validation:
        settings = config.validation_settings(entry.name)
        validation, _ = load_validation_cohort(settings, cohort, study)
        validation = _with_foresight(validation, cohort, entry.standardize, any_offset)
        validation = replace(validation, notes=validation.notes + absent_notes(rows, validation))
        _show(f"Validation cohort {entry.name}", validation, "Genes that the training file has too")
        warnings += len(validation.warnings)
        assumptions.append((entry.name, assumptions_among(validation.notes)))
        if entry.expression and lacks_genes(validation):
            lacking.append(entry)
    _show_assumptions(assumptions)
    if lacking:
        print(shared_genes_advice(config, lacking))
    if warnings:
        print(f"{counted(warnings, 'warning')} to read above. A run would fit {plan}.")
    else:
        print(f"Ready: {plan}.")


def _check_single(config: Config, study: Path) -> tuple[Cohort, Columns]:
    cohort, clinical = load_cohort(config.cohort_settings(), study)
    cohort = replace(cohort, warnings=design_warnings(cohort, config))
    _show("Training cohort", cohort, "Genes analysed")
    if annotation := config.entry().annotation:
        symbols = read_symbols(annotation, cohort.genes, study)
        print(f"Annotation: {len(symbols):,} of {len(cohort.genes):,} genes have a symbol.\n")
        cohort = cohort.with_symbols(symbols)
    return cohort, clinical


def _check_pooled(config: Config, study: Path) -> tuple[Cohort, Columns]:
    members = [load_member(config.member_settings(name), study) for name in config.cohort_names]
    cohort, clinical = pool_members(members, config.pool_settings())
    cohort = replace(cohort, warnings=design_warnings(cohort, config))
    outcome = cohort.data.outcome
    for part, rows in zip(cohort.parts, outcome.cohort_rows().values(), strict=True):
        print(f"Training cohort {part.name}\n")
        _show_flow(part.sample_flow, "Samples analysed")
        _show_flow(part.gene_flow, "Genes that every cohort has")
        print(f"  Outcome: {_describe_outcome(outcome.take(rows), part)}")
        _show_notes(part.notes)
    _show_costs(cohort.parts)
    _show(f"All {len(members)} training cohorts", cohort, "Genes analysed")
    return cohort, clinical


def _show_costs(parts: list[Part]) -> None:
    print("What each cohort costs\n")
    print(f"  {'Samples':>8}  {'Genes':>8}  {'More genes shared without it':>28}  Cohort")
    for part in parts:
        print(f"  {len(part.ids):>8,}  {part.genes:>8,}  {part.cost:>28,}  {part.name}")
    print()


def _with_foresight(
    cohort: Cohort, training: Cohort, standardize: Standardize, any_offset: bool
) -> Cohort:
    """Return a validation cohort as a run would score it, with warnings of what it would meet."""
    cohort = set_aside_outliers(cohort, training, standardize, any_offset)
    foreseen = foreseen_obstacles(cohort, training, standardize, any_offset)
    foreseen += hurdle_warnings(cohort.data)
    if too_few := too_few_to_tell(cohort.data):
        foreseen.append(f"This cohort cannot tell whether a finding holds. {too_few}")
    return replace(cohort, warnings=cohort.warnings + foreseen)


def _show(title: str, cohort: Cohort, genes_left: str) -> None:
    print(f"{title}{' (simulated data)' if cohort.simulated else ''}\n")
    _show_flow(cohort.sample_flow, "Samples analysed")
    _show_flow(cohort.gene_flow, genes_left)
    print(f"  Outcome: {_describe_outcome(cohort.data.outcome, cohort)}")
    for coding in _describe_covariates(cohort):
        print(f"  Covariate {coding}")
    _show_notes(cohort.notes)
    for warning in cohort.warnings:
        print(f"  Warning: {warning}\n")


def _show_notes(notes: list[str]) -> None:
    print(*(f"  - {note}" for note in notes if not isinstance(note, Assumption)), "", sep="\n")


def _show_assumptions(by_cohort: list[tuple[str, list[Assumption]]]) -> None:
    if not any(assumptions for _, assumptions in by_cohort):
        return
    print("Assumed, with the setting that overrules each\n")
    for name, assumptions in by_cohort:
        cohort = f"{name}: " if len(by_cohort) > 1 else ""
        for assumed in assumptions:
            print(f"  - {cohort}{assumed} [{assumed.setting}]")
    print()


def _describe_covariates(cohort: Cohort) -> Iterator[str]:
    """Say how the models take each covariate."""
    for covariate, rows in cohort.coding.covariate_rows():
        if covariate.levels:
            reference, *others = covariate.levels
            yield f"{covariate.column}: categories, {listing(others, 8)} against {reference}"
            continue
        values = cohort.data.covariates[rows.start]
        distinct = np.unique(values[~np.isnan(values)])
        text = f"{covariate.terms[0]}: a number"
        if len(distinct):
            text += f" from {distinct[0]:g} to {distinct[-1]:g}, with a linear effect"
        if len(distinct) > 2 and not is_measurement(values):
            text += f". If its {len(distinct)} values are codes, give it type: categorical"
        yield text


def _show_flow(steps: list[Exclusion], end: str) -> None:
    print(f"  {steps[0].left:>8,}  {steps[0].reason}")
    for step in steps[1:]:
        print(f"  {-step.removed:>8,}  {step.reason} ({step.examples})")
    print(f"  {steps[-1].left:>8,}  {end}\n")


def _describe_outcome(outcome: Outcome, cohort: Cohort | Part) -> str:
    return outcome.describe(cohort.outcome_name, cohort.classes, cohort.time_scale)


def _plan(cohort: Cohort, config: Config) -> str:
    names = [*config.methods, *(entry.name for entry in config.compare)]
    if not config.evaluation.splits:
        check_enough_to_fit(cohort.data)
        return f"{', '.join(names)} on all {len(cohort.data):,} samples, with no evaluation"
    scheme = RandomSplits(cohort.data, config.splitting, config.evaluation.splits)
    left_out = ", and with each cohort left out in turn" if cohort.cohort_names else ""
    return (
        f"{', '.join(names)} on {len(scheme.splits)} splits of "
        f"{scheme.n_train} training and {scheme.n_test} test samples{left_out}"
    )
