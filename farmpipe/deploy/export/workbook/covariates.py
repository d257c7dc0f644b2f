"""The steps that read the sheet Covariates."""

from collections.abc import Iterator

import numpy as np
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from farmpipe.deploy.export.formula import OTHER_UNIT, Formula, Term
from farmpipe.deploy.export.workbook.cells import define
from farmpipe.deploy.export.workbook.steps import LAST_ROW, Steps, message_if
from farmpipe.readers.tables.cells import label_key

UNKNOWN = "unknown"
"""What a lab writes for a covariate to have its training mean used."""
_MOST_ROWS = 1000
"""So many rows and columns of the sheet are searched."""


def add_covariates(steps: Steps, sheet: Worksheet, formula: Formula) -> None:
    """Add the steps, faults and notes of the covariates, and list their levels in `sheet`."""
    define(sheet, "clinical", f"$1:${LAST_ROW}")
    names = f"INDEX(clinical,2,1):INDEX(clinical,{_MOST_ROWS},1)"
    matches = f"EXACT(TRIM({names}),TRIM({{sample}}))"
    steps.add("listed", f"SUM(1*{matches})", is_array=True)
    steps.add("listed_row", f"1+MATCH(1,1*{matches},0)", is_array=True)
    steps.faults += [
        message_if("{listed}=0", "Covariates has no row with this sample's name"),
        message_if("{listed}>1", "Covariates has several rows with this sample's name"),
    ]
    for number, term in enumerate(formula.terms, 1):
        name = steps.constant(f"covariate_{number}", [term.covariate.column])
        _add_term(steps, name, term)
        steps.faults.append(
            f'IF(ISNUMBER({{{name}}})+({{{name}}}="{UNKNOWN}"),"",{name}&" "&{{{name}}})'
        )
        steps.notes.append(f'IF({{{name}}}="{UNKNOWN}","Training mean used for "&{name}&". ","")')
        if term.covariate.levels:
            letter = get_column_letter(1 + number)
            cells = f"{letter}2:{letter}{_MOST_ROWS}"
            choices = DataValidation("list", f"{name}_levels", allow_blank=True, sqref=cells)
            sheet.add_data_validation(choices)


def _add_term(steps: Steps, name: str, term: Term) -> None:
    """Add the step `name`: the value, the level's number, `UNKNOWN`, or what is wrong."""
    levels = term.covariate.levels
    header = f"LOWER(TRIM(INDEX(clinical,1,2):INDEX(clinical,1,{_MOST_ROWS})))"
    place = f"1+MATCH(1,1*EXACT({header},LOWER(TRIM({name}))),0)"
    steps.add(f"{name}_column", place, is_array=True)
    cell = f"INDEX(clinical,{{listed_row}},{{{name}_column}})"
    text = f"LOWER(TRIM({cell}))"
    other = f'IF({text}="","is missing",IF({text}="{UNKNOWN}","{UNKNOWN}",'
    if levels:
        steps.constant(f"{name}_levels", [*levels, UNKNOWN])
        steps.constant(f"{name}_keys", [*map(label_key, levels), UNKNOWN])
        same = f"EXACT(LOWER(TRIM({name}_levels)),{text})+EXACT({name}_keys,{text})"
        steps.add(f"{name}_level", f"MATCH(1,1*({same}>0),0)", is_array=True, failed="0")
        is_known = f"({{{name}_level}}>0)*({{{name}_level}}<={len(levels)})"
        value = f'IF({is_known},{{{name}_level}},{other}"has an unknown level")))'
    else:
        number, (low, high) = term.value.replace("{x}", cell), term.limits
        if np.isfinite(high):
            is_far = f"({cell}<>0)*((ABS({cell})<{low!r})+(ABS({cell})>{high!r}))"
            number = f'IF({is_far},"{OTHER_UNIT}",{number})'
        if np.isfinite(term.bound):
            number = f'IF({cell}>{term.bound:g},{number},"must be above {term.bound:g}")'
        value = f'IF(ISNUMBER({cell}),{number},{other}"is not a number")))'
    code = f'IF(ISNUMBER({{{name}_column}}),{value},"is no column of Covariates")'
    steps.add(name, code, failed='"cannot be read"')


def covariate_parts(steps: Steps, formula: Formula, score: int) -> Iterator[str]:
    """Yield the formula of what each covariate adds to a score, which counts from 1."""
    for number, term in enumerate(formula.terms, 1):
        name = f"covariate_{number}"
        weights = steps.constant(f"{name}_weights_{score}", term.weights[:, score - 1])
        at_mean = steps.constant(f"{name}_at_mean_{score}", [term.at_mean[score - 1]])
        known = (
            f"INDEX({weights},1,{{{name}}})" if term.covariate.levels else f"{weights}*{{{name}}}"
        )
        yield f'IF({{{name}}}="{UNKNOWN}",{at_mean},{known})'
