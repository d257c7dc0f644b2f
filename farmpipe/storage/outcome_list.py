"""The record of a study's outcomes, from which the rules learn of their jobs."""

from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from farmpipe.config.outcomes import Target
from farmpipe.storage.atomic import replacing, write_text

_FILE, _ANALYSIS_FILE = "outcomes.json", "analysis.txt"


class ListedOutcome(NamedTuple):
    """An outcome as it was loaded. Files are named by their content, so a reload refits nothing."""

    target: Target
    reason: str
    """Why it is not analysed, or nothing."""
    left_out: dict[str, str]
    """Why, by the name of each cohort that has no part in it."""
    cohort: str = ""
    """A digest of all that a fit can see."""
    remarks: str = ""
    """A digest of what only the evaluation reads: the warnings and the subgroups."""
    validation: dict[str, str] = {}  # noqa: RUF012
    """A digest of each validation cohort."""

    def cohort_file(self, validation: str | None = None) -> str:
        """Return the name of the training cohort's file, or of that of a validation cohort."""
        if validation is None:
            return f"{self.target.folder}/cohort-{self.cohort}.parquet"
        return f"{self.target.folder}/{validation}/cohort-{self.validation[validation]}.parquet"

    def clinical_file(self, validation: str | None = None) -> str:
        return str(Path(self.cohort_file(validation)).with_name("clinical.parquet"))


def write_outcomes(folder: Path, outcomes: list[ListedOutcome], analysis: str) -> None:
    with replacing(folder / _FILE) as temporary:
        temporary.write_bytes(TypeAdapter(list[ListedOutcome]).dump_json(outcomes))
    write_text(folder / _ANALYSIS_FILE, analysis)


def loaded_analysis(folder: Path) -> str | None:
    """Return the digest of the analysis that the folder was filled for, if it was."""
    file = folder / _ANALYSIS_FILE
    return file.read_text() if file.exists() else None


def read_outcomes(folder: Path) -> list[ListedOutcome]:
    return TypeAdapter(list[ListedOutcome]).validate_json((folder / _FILE).read_bytes())
