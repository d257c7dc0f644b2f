"""The cohorts of each of a study's outcomes, as a study of that outcome alone would load them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from farmpipe.cohorts.loading import load_cohort, load_member
from farmpipe.cohorts.outcomes.reading import outcome_columns
from farmpipe.cohorts.pooling import pool_members
from farmpipe.cohorts.shared_files import AbsentOutcomeError, SharedFiles
from farmpipe.cohorts.validation import load_validation_cohort
from farmpipe.config.outcomes import SeveralOutcomes, Target
from farmpipe.config.root import Config
from farmpipe.core.arrays import Columns
from farmpipe.core.cohort import Cohort
from farmpipe.core.errors import InputError, TooFewError
from farmpipe.readers.genes.annotation import read_symbols

WithTable = tuple[Cohort, Columns]


class OutcomeStudy(NamedTuple):
    config: Config
    """Without the cohorts that are left out."""
    training: WithTable
    validation: dict[str, WithTable]
    left_out: dict[str, str]
    """Why, by the name of each cohort that has no part in this outcome."""


class OutcomeCohorts:
    def __init__(self, study: SeveralOutcomes, folder: Path = Path()) -> None:
        """Read the training cohorts' files, and find the columns that the patterns stand for."""
        self._study, self._folder = study, folder
        examples = study.examples
        named = {name for config in examples for name in _named_columns(config)}
        named -= {config.outcome.column for config in examples}
        named |= {entry.column for entry in study.entries if entry.column}
        self._files = SharedFiles(folder, named, examples[0].subgroup_columns)
        columns = [c for entry in examples[0].entries for c in self._files.columns_of(entry.loaded)]
        self.targets = study.targets(list(dict.fromkeys(columns)))
        self._configs = {target: study.config_of(target) for target in self.targets}
        self._files.outcome_columns = {
            name for config in self._configs.values() for name in _outcome_columns(config)
        }

    def load(self, target: Target) -> OutcomeStudy:
        """Raise `TooFewError` if too few samples have the outcome, and else only for a mistake."""
        left_out: dict[str, str] = {}
        try:
            cohort, clinical = self._training(target, left_out)
            validation = dict(self._validation(target, cohort, left_out))
        except AbsentOutcomeError as error:
            raise InputError(f"Outcome {target.name}: {error}") from None
        except TooFewError:
            raise
        except InputError as error:
            raise InputError(f"Outcome {target.name}: {error}") from None
        notes = [f"{name} is left out of this outcome. {why}" for name, why in left_out.items()]
        training = replace(cohort, notes=[*notes, *cohort.notes]), clinical
        return OutcomeStudy(self._config(target, left_out), training, validation, left_out)

    def _config(self, target: Target, left_out: dict[str, str]) -> Config:
        return self._study.config_of(target, list(left_out)) if left_out else self._configs[target]

    def _training(self, target: Target, left_out: dict[str, str]) -> WithTable:
        config, members, errors = self._configs[target], [], []
        for name in config.cohort_names:
            try:
                settings = config.member_settings(name)
                members.append(load_member(settings, self._folder, self._files.read))
            except TooFewError as error:
                left_out[name] = self._reason(name, target, error)
                errors.append(error)
        if errors and not members:
            raise min(errors, key=lambda error: isinstance(error, AbsentOutcomeError))
        config = self._config(target, left_out)
        if config.cohort_names:
            return pool_members(members, config.pool_settings())
        return load_cohort(config.cohort_settings(), self._folder, self._files.read)

    def _validation(
        self, target: Target, training: Cohort, left_out: dict[str, str]
    ) -> Iterator[tuple[str, WithTable]]:
        config = self._config(target, left_out)
        if not config.validation:
            return
        annotation = config.annotation_settings().annotation
        genes = [*training.genes, *training.coding.normalisation_genes]
        training = training.with_symbols(
            read_symbols(annotation, genes, self._folder) if annotation else {}
        )
        for entry in config.validation:
            settings = config.validation_settings(entry.name)
            try:
                loaded = load_validation_cohort(settings, training, self._folder, self._files.read)
            except TooFewError as error:
                left_out[entry.name] = self._reason(entry.name, target, error)
            else:
                yield entry.name, loaded

    def _reason(self, cohort: str, target: Target, error: TooFewError) -> str:
        """Say why a cohort is left out. It is a mistake to lack a column that it names itself."""
        if not isinstance(error, AbsentOutcomeError):
            return str(error).partition(": ")[2]
        if self._study.states_coding(cohort, target.name):
            raise error
        return "Its table has no column for it."


def refuse_without_any(reasons: dict[str, str], targets: list[Target]) -> None:
    """Raise if each outcome has a reason not to be analysed, as that is more likely a mistake."""
    if len(reasons) == len(targets):
        name = targets[0].name
        raise InputError(f"No outcome can be analysed. {name}: {reasons[name]}")


def _outcome_columns(config: Config) -> list[str]:
    coded = [entry.outcome for entry in config.entries] + [e.outcome for e in config.validation]
    return [name for each in [config.outcome, *coded] if each for name in outcome_columns(each)]


def _named_columns(config: Config) -> list[str]:
    """Return the columns by which a table's header is found, and genes are told from the rest."""
    settings = config.cohort_settings(config.entries[0].name)
    names = [*_outcome_columns(config), *(covariate.column for covariate in settings.covariates)]
    names += [name for entry in config.entries for name in entry.subset]
    names += [name for entry in config.validation for name in entry.subset]
    return [*names, settings.audit.group.column] if settings.audit.group else names
