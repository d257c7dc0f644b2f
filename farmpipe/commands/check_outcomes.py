"""What `farmpipe check` says of a study with several outcomes. Each thing is said once."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from farmpipe.cohorts.outcome_cohorts import OutcomeCohorts, OutcomeStudy, refuse_without_any
from farmpipe.commands.compared import check_given_genes
from farmpipe.config.outcomes import SeveralOutcomes
from farmpipe.core.errors import TooFewError
from farmpipe.core.text import counted, listing
from farmpipe.evaluation.subgroups import subgroups_of
from farmpipe.evaluation.testability import check_testable, design_warnings
from farmpipe.readers.genes.annotation import read_symbols

_MOST_LINES = 15

Remarks = Mapping[str, list[str]]
"""The outcomes that each sentence is said of."""


def check_outcomes(study: SeveralOutcomes, folder: Path) -> None:
    """Load every outcome as a run would, and print a summary."""
    cohorts, first = OutcomeCohorts(study, folder), None
    described: dict[str, str] = {}
    reasons: dict[str, str] = {}
    unusable, assumed, warnings = (defaultdict[str, list[str]](list) for _ in range(3))
    for target in cohorts.targets:
        try:
            loaded = cohorts.load(target)
            check_testable(loaded.training[0].data, loaded.config)
        except TooFewError as error:
            reasons[target.name] = str(error)
            unusable[str(error)].append(target.name)
            continue
        (cohort, clinical), first = loaded.training, first or loaded
        subgroups_of(loaded.config.subgroup_columns, clinical, cohort)
        outcome = cohort.data.outcome
        described[target.name] = outcome.describe(
            cohort.outcome_name, cohort.classes, cohort.time_scale
        )
        for text in _assumptions(loaded):
            assumed[text].append(target.name)
        for text in _warnings(loaded):
            warnings[text].append(target.name)
    refuse_without_any(reasons, cohorts.targets)
    assert first is not None
    lines = [
        f"{listing([name])}: {text.removeprefix(f'{name}, ')}" for name, text in described.items()
    ]
    _show(f"{counted(len(lines), 'outcome')} of {len(first.training[0].genes):,} genes", lines)
    _show("Not analysed", _said_once(unusable, 0))
    _show("Assumed, with the setting that overrules each", _said_once(assumed, len(lines)))
    _show("Warnings", _said_once(warnings, len(lines)))
    count = len(warnings) + len(unusable) + _check_lists(first, folder)
    config = first.config
    names = ", ".join([*config.methods, *(entry.name for entry in config.compare)])
    plan = f"{names} for {counted(len(lines), 'outcome')}, on {config.evaluation.splits:,} splits"
    print(
        f"{counted(count, 'warning')} to read above. A run would fit {plan}."
        if count
        else f"Ready: {plan}."
    )


def _assumptions(loaded: OutcomeStudy) -> list[str]:
    by_cohort = loaded.training[0].assumptions()
    return [
        f"{f'{name}: ' if len(by_cohort) > 1 else ''}{text} [{text.setting}]"
        for name, assumptions in by_cohort.items()
        for text in assumptions
    ]


def _warnings(loaded: OutcomeStudy) -> list[str]:
    warnings = [f"{name} is left out. {why}" for name, why in loaded.left_out.items()]
    warnings += design_warnings(loaded.training[0], loaded.config)
    for name, (cohort, _) in loaded.validation.items():
        warnings += [f"Validation cohort {name}: {text}" for text in cohort.warnings]
    return warnings


def _check_lists(loaded: OutcomeStudy, folder: Path) -> int:
    """Match the listed genes with those of one outcome, and return the number of warnings."""
    cohort = loaded.training[0]
    if annotation := loaded.config.annotation_settings().annotation:
        cohort = cohort.with_symbols(read_symbols(annotation, cohort.genes, folder))
    return check_given_genes(loaded.config, cohort, folder)[1]


def _said_once(remarks: Remarks, everyone: int) -> list[str]:
    """Put the commonest first, after the names of its outcomes unless all have it."""
    return [
        text if len(names) == everyone else f"{listing(names)}: {text}"
        for text, names in sorted(remarks.items(), key=lambda item: -len(item[1]))
    ]


def _show(title: str, lines: list[str]) -> None:
    if lines:
        more = [f"and {len(lines) - _MOST_LINES:,} more"] if len(lines) > _MOST_LINES else []
        print(
            f"{title}\n",
            *(f"  - {line}" for line in [*islice(lines, _MOST_LINES), *more]),
            "",
            sep="\n",
        )
