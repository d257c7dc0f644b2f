"""The top-level keys that define the cohorts, and the part of them that each load reads."""

from collections.abc import Sequence
from typing import Annotated, Any, Self, TypeVar

from pydantic import Field, model_validator

from farmpipe.config.covariates import CovariateSettings
from farmpipe.config.entries import CohortEntry, DataSettings, ValidationSettings
from farmpipe.config.files import AnnotationSettings, CohortFiles, TrainingFiles
from farmpipe.config.outcome import OutcomeSettings
from farmpipe.config.outcome_entries import OutcomeEntry
from farmpipe.config.section import Section
from farmpipe.config.shared_outcome import completed, entry_outcome, states_unit, study_time
from farmpipe.config.values import Pattern, Text, as_list
from farmpipe.core.choices import TimeUnit

_Part = TypeVar("_Part", bound=Section)
_NO_COLUMN = ("none", "no", "off", "false")


class GroupSettings(Section):
    column: Text
    """The column that names the patient."""
    pattern: Pattern | None = None
    """A regular expression whose match, or first bracketed part, is the group."""


class AuditSettings(Section):
    """What the user states of a cohort's design, with the short forms spelt out."""

    group: GroupSettings | None = None
    batch: list[str] | None = None
    """The columns of the batch, or None to find them."""
    technical: list[str] | None = None
    """The technical columns, or None to find them."""
    not_replicates: list[str] = Field([])
    keep_samples: list[str] = Field([])


class CohortSettings(Section):
    """All that loading a training cohort reads, with the short forms spelt out."""

    data: TrainingFiles
    outcome: OutcomeSettings
    unit: TimeUnit | None = None
    """The unit to which a follow-up in another is converted. The horizon is then in this one."""
    covariates: list[CovariateSettings]
    audit: AuditSettings


class ValidationCohortSettings(Section):
    """All that loading one validation cohort reads."""

    entry: CohortEntry
    files: CohortFiles | None
    """Those of the training cohort, unless there are several."""
    outcome: OutcomeSettings
    audit: AuditSettings


class MemberSettings(Section):
    """All that loading one of several training cohorts reads. It holds nothing of the others."""

    name: str
    cohort: CohortSettings
    annotation: str | AnnotationSettings | None


class PoolSettings(Section):
    """All that pooling the loaded cohorts reads."""

    outcome: OutcomeSettings
    """The default, with the unit and the horizon of the study."""
    covariates: list[CovariateSettings]
    unrelated_ids: list[str]
    """The cohorts whose ids say nothing of the others' patients."""
    stated_units: list[str]
    """The cohorts that state a unit of time themselves."""
    not_replicates: list[str]


class SymbolSettings(Section):
    """All that loading the gene symbols reads."""

    annotation: str | AnnotationSettings | None


def _part(kind: type[_Part], whole: _Part) -> _Part:
    """Return only the keys that a base class of these settings has."""
    return kind(**{key: getattr(whole, key) for key in kind.model_fields})


def _columns(setting: str | list[str] | None) -> list[str] | None:
    """Spell out a list of columns. Snakemake's own YAML reader turns `no` and `off` into false."""
    if setting is None:
        return None
    return [name for name in as_list(setting) if name.casefold() not in _NO_COLUMN]


def _check_entries(
    entries: Sequence[DataSettings | ValidationSettings], key: str, outcome: OutcomeSettings
) -> None:
    names = [(entry.name or "").casefold() for entry in entries]
    for entry, name in zip(entries, names, strict=True):
        if entry.outcomes:
            raise ValueError(f"{key} has outcomes, and the study has one. Write outcome there")
        if names.count(name) > 1:
            raise ValueError(f"{key} has more than one cohort named {entry.name}")
        if entry.outcome and entry.outcome.type != outcome.type:
            raise ValueError(
                f"the outcome of {entry.name or 'the cohort'} in {key} needs "
                f"type: {outcome.type}, as in outcome"
            )


class InputSettings(Section):
    """The top-level keys that define the cohorts."""

    data: DataSettings | Annotated[list[DataSettings], Field(min_length=1)]
    """The files, and which of their samples and genes to use. A list trains on several cohorts."""
    outcome: OutcomeSettings
    """What to predict. It is the default of every cohort."""
    outcomes: list[OutcomeEntry] = Field([], exclude=True)
    """Several outcomes, in place of `outcome`. Findings are corrected for their number."""
    covariates: list[Text | CovariateSettings] = Field([])
    """Clinical columns that each method's model includes without a penalty."""
    group: Text | GroupSettings | None = None
    """A column whose samples stay on one side of every split and fold. A column that names the
    patient is found without it."""
    batch: Text | list[Text] | None = None
    """The column or columns within whose values samples are compared, or `none`. By default any
    that is called batch, plate, study, dataset, platform or centre."""
    technical: Text | list[Text] | None = None
    """Columns that a finding must survive, though no model uses them, or `none`. By default any
    that is named for the lab's work and follows the outcome."""
    not_replicates: Text | list[Text] = Field([])
    """Samples that are never joined to another by their likeness, or `all`."""
    keep_samples: Text | list[Text] = Field([])
    """Samples that are never set aside as failed or as outliers, or `all`."""
    validation: list[ValidationSettings] = Field([])
    """Further cohorts, on which the frozen models are tested."""

    @property
    def entries(self) -> list[DataSettings]:
        """The training cohorts by name, so that their order in the config changes nothing."""
        if isinstance(self.data, list):
            return sorted(self.data, key=lambda entry: entry.name or "")
        return [self.data]

    @property
    def only_entry(self) -> DataSettings | None:
        """The training cohort, unless there are several."""
        return self.entries[0] if len(self.entries) == 1 else None

    @property
    def cohort_names(self) -> list[str]:
        """The training cohorts in the order of their codes. Empty for a single cohort."""
        return [] if self.only_entry else [str(entry.name) for entry in self.entries]

    def entry(self, name: str | None = None) -> DataSettings:
        """Return the only training cohort, or the one of this name."""
        return self.only_entry or next(entry for entry in self.entries if entry.name == name)

    def cohort_settings(self, name: str | None = None) -> CohortSettings:
        """Return what loading the only training cohort reads, or the one of this name."""
        entry = self.entry(name)
        time = study_time(self.outcome, self.entries)
        return CohortSettings(
            data=entry.loaded,
            outcome=entry_outcome(entry, self.outcome, time),
            unit=time.unit,
            covariates=self._covariates(),
            audit=self._audit(),
        )

    def member_settings(self, name: str) -> MemberSettings:
        """Return what loading one of several training cohorts reads."""
        annotation = self.entry(name).annotation
        return MemberSettings(name=name, cohort=self.cohort_settings(name), annotation=annotation)

    def pool_settings(self) -> PoolSettings:
        """Return what pooling several training cohorts reads."""
        named = dict(zip(self.cohort_names, self.entries, strict=True))
        time = study_time(self.outcome, self.entries)
        return PoolSettings(
            outcome=self.outcome.model_copy(update=time._asdict() if self.outcome.time else {}),
            covariates=self._covariates(),
            unrelated_ids=[name for name, entry in named.items() if entry.unrelated_ids],
            stated_units=[name for name, own in named.items() if states_unit(own, self.outcome)],
            not_replicates=self._audit().not_replicates,
        )

    def validation_entry(self, name: str) -> ValidationSettings:
        return next(entry for entry in self.validation if entry.name == name)

    def validation_settings(self, name: str) -> ValidationCohortSettings:
        """Return what loading the validation cohort of this name reads."""
        entry = _part(CohortEntry, self.validation_entry(name))
        only = self.only_entry
        if only and not (entry.expression or entry.outcome):
            entry = entry.model_copy(update={"outcome": only.outcome})
        files = _part(CohortFiles, only) if only else None
        return ValidationCohortSettings(
            entry=entry, files=files, outcome=self.outcome, audit=self._audit()
        )

    def annotation_settings(self) -> SymbolSettings:
        """Return what loading the gene symbols reads."""
        return SymbolSettings(annotation=self.only_entry.annotation if self.only_entry else None)

    def _covariates(self) -> list[CovariateSettings]:
        return [
            CovariateSettings(column=covariate) if isinstance(covariate, str) else covariate
            for covariate in self.covariates
        ]

    def _audit(self) -> AuditSettings:
        return AuditSettings(
            group=GroupSettings(column=self.group) if isinstance(self.group, str) else self.group,
            batch=_columns(self.batch),
            technical=_columns(self.technical),
            not_replicates=sorted(as_list(self.not_replicates)),
            keep_samples=sorted(as_list(self.keep_samples)),
        )

    @model_validator(mode="before")
    @classmethod
    def _entries_take_the_default_outcome(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        default = values.get("outcome")
        listed = {key: values[key] for key in ("data", "validation") if key in values}
        return values | {key: completed(entries, default) for key, entries in listed.items()}

    @model_validator(mode="after")
    def _training_cohorts_fit_the_study(self) -> Self:
        if isinstance(self.data, list) and len(self.data) > 1:
            for number, entry in enumerate(self.data, 1):
                if not entry.name:
                    raise ValueError(f"entry {number} of data needs a name, as there are several")
        _check_entries(self.entries, "data", self.outcome)
        study_time(self.outcome, self.entries)
        return self

    @model_validator(mode="after")
    def _validation_fits_the_study(self) -> Self:
        _check_entries(self.validation, "validation", self.outcome)
        for cohort in self.validation:
            if self.cohort_names and not cohort.expression:
                raise ValueError(
                    f"validation cohort {cohort.name} needs its own expression and samples. "
                    "It cannot inherit them, as data lists several cohorts"
                )
            if cohort.name.casefold() in map(str.casefold, self.cohort_names):
                raise ValueError(f"both data and validation have a cohort named {cohort.name}")
            own = cohort.outcome
            if own and own.time and not (own.horizon or self.outcome.time):
                raise ValueError(f"the outcome of validation cohort {cohort.name} needs a horizon")
        return self
