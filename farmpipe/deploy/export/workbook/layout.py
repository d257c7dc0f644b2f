"""The workbook as a whole, with the sheets that a lab fills in and reads."""

import io
import math
from collections import Counter
from collections.abc import Iterable

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from farmpipe.core.errors import InputError
from farmpipe.core.text import listing
from farmpipe.deploy.export.explanation import covariate_in_words, explanation, scale_in_words
from farmpipe.deploy.export.formula import Formula
from farmpipe.deploy.export.workbook.cells import Live, put, put_row
from farmpipe.deploy.export.workbook.covariates import UNKNOWN, add_covariates
from farmpipe.deploy.export.workbook.genes import GeneSheets
from farmpipe.deploy.export.workbook.results import add_results
from farmpipe.deploy.export.workbook.steps import Steps, is_used
from farmpipe.deploy.meaning import meaning

_NO_RESULT = "no result"
_FEWEST_SAMPLES, _MOST_SAMPLES = 4, 96
_CELLS = 50_000
"""Genes times samples. With many more formulas, a workbook takes long to open."""
_MOST_GENES = 30_000
_LONGEST_ID = 200
"""A spreadsheet's lookups fail from 256 characters on, and some characters take two."""
_COLUMN_WIDTH, _TEXT_WIDTH, _LINE_HEIGHT = 16, 90, 15
_WRAPPED = Alignment(wrap_text=True, vertical="top")
_BOLD, _RED = Font(name="Calibri", bold=True), Font(color="B00020", bold=True)
_RULES = (
    "Each sample is scored by itself. A selected gene without a value gives no result, unless the "
    "model takes that as not detected. Other genes are filled in while they carry at most a tenth "
    "of the score. A gene in several rows gives no result, so average replicates first, or add up "
    "counts. The sheets after this one hold the model and the working. They are protected "
    "against slips, without a password."
)


def as_workbook(formula: Formula) -> bytes:
    """Return the .xlsx file, with room for fewer samples the more genes the model has."""
    _check_fits(formula)
    room = _CELLS // max(len(formula.genes["gene"]), 1)
    samples = min(max(room, _FEWEST_SAMPLES), _MOST_SAMPLES)
    book = Workbook()
    results = book.active
    results.title = "Results"
    expression, covariates, about = map(book.create_sheet, ("Expression", "Covariates", "About"))
    steps = Steps(book, samples)
    if formula.frozen.genes:
        GeneSheets(book, formula, steps).write()
    if formula.terms:
        add_covariates(steps, covariates, formula)
    else:
        covariates.sheet_state = "hidden"
    _write_results(results, formula, steps)
    _write_input(expression, ["gene"], _genes_to_enter(formula))
    _write_input(covariates, ["sample", *(term.covariate.column for term in formula.terms)], [])
    _write_about(about, formula)
    for sheet in book:
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.sheet_properties.pageSetUpPr.fitToPage = sheet in (results, about)
        if sheet in (expression, covariates):
            sheet.sheet_properties.tabColor = "E69F00"
        else:
            sheet.protection.sheet = True
            sheet.protection.formatColumns = sheet.protection.formatRows = False
        if sheet is not about:
            sheet.column_dimensions["A"].width = 24
    # The file holds no result, so a viewer that does not calculate can show no stale one.
    book.calculation.fullCalcOnLoad = True
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def _check_fits(formula: Formula) -> None:
    ids, remedy = formula.genes["gene"], "Export this model as .R or .tsv."
    if len(ids) > _MOST_GENES:
        raise InputError(
            f"The model needs {len(ids):,} genes, and a workbook takes {_MOST_GENES:,}. {remedy}"
        )
    spellings = Counter(gene.lower() for gene in ids)
    if alike := [gene for gene in ids if spellings[gene.lower()] > 1 or len(gene) > _LONGEST_ID]:
        raise InputError(
            f"A spreadsheet cannot look up ids that differ only in case, or have over "
            f"{_LONGEST_ID} characters: {listing(alike)}. {remedy}"
        )


def _genes_to_enter(formula: Formula) -> list[str]:
    """Name each gene by its symbol, unless that could stand for several of a platform's rows."""
    genes, frozen = formula.genes, formula.frozen
    rows = Counter[str](genes["symbol"])
    names = [
        symbol if symbol and not shift and (rows[symbol] == 1 or formula.scale == "ct") else gene
        for gene, symbol, shift in zip(genes["gene"], genes["symbol"], genes["shift"], strict=True)
    ]
    return list(dict.fromkeys(names[: len(frozen.genes)] if frozen.model.sums_to_zero else names))


def _instructions(formula: Formula, samples: int) -> list[str]:
    genes = f"In Expression, name up to {samples} samples in row 1, from column B on."
    if formula.frozen.genes:
        genes += (
            f" Below, enter or paste {scale_in_words(formula)}. You may paste your own table over "
            "the cleared sheet at A1: genes are found by their names in column A, in any order."
        )
    lines = [genes]
    if formula.terms:
        lines.append(
            "In Covariates, give each sample a row with the same name. Write "
            f"“{UNKNOWN}” to use a covariate's training mean. "
            + " ".join(map(covariate_in_words, formula.frozen.coding.covariates))
        )
    return [
        *lines,
        " ".join([*meaning(formula.frozen), "About says what the results cannot show."]),
        "If the next line is empty or 0, this viewer does not calculate. Open the file in "
        "LibreOffice, or in Excel with editing enabled.",
    ]


def _write_results(sheet: Worksheet, formula: Formula, steps: Steps) -> None:
    outputs, samples = add_results(steps, formula), len(steps.columns)
    frozen, headings = formula.frozen, ["sample", *outputs, "status"]
    last = get_column_letter(len(headings))
    widths = [24, *[_COLUMN_WIDTH + 6] * len(outputs), _TEXT_WIDTH - 10]
    title = f"farmpipe model {frozen.name}" + (", of simulated data" if frozen.simulated else "")
    put(sheet, 1, 1, title).font = Font(name="Calibri", bold=True, size=14)
    lines = _instructions(formula, samples)
    for row, line in enumerate(lines, 2):
        put(sheet, row, 1, line).alignment = _WRAPPED
        sheet.merge_cells(f"A{row}:{last}{row}")
        _fit_height(sheet, row, line, sum(widths))
    full = f" Only the first {samples} samples are scored: move the others to a copy of this file."
    state = f'"The formulas are live."&IF({is_used(samples + 2)},"{full}","")'
    put(sheet, len(lines) + 2, 1, Live(state)).font = _BOLD
    top = len(lines) + 4
    _as_headings(put_row(sheet, top, headings))
    for column in steps.columns:
        sample, problem, notes = (steps.cell(s, column) for s in ("sample", "problem", "notes"))
        values = (steps.cell(step, column) for step in outputs.values())
        codes = [
            sample,
            *(f'IF({problem}="",{value},"{_NO_RESULT}")' for value in values),
            f'IF({problem}<>"",{problem}&".",IF({notes}="","OK",TRIM({notes})))',
        ]
        shown = (Live(f'IF(ISTEXT({sample}),{code},"")') for code in codes)
        for cell in put_row(sheet, top + column - 1, shown)[1:-1]:
            cell.number_format, cell.alignment = "0.0000", Alignment(horizontal="center")
    flagged = FormulaRule(formula=[f'${last}{top + 1}<>"OK"'], font=_RED)
    sheet.conditional_formatting.add(f"{last}{top + 1}:{last}{top + samples}", flagged)
    for column, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
        if 1 < column < len(widths):
            sheet.cell(top, column).alignment = Alignment(horizontal="center", wrap_text=True)


def _write_input(sheet: Worksheet, headings: list[str], names: list[str]) -> None:
    """Names are formatted as text, or a spreadsheet would turn MARCH1 into a date."""
    sheet.column_dimensions["A"].number_format = sheet.row_dimensions[1].number_format = "@"
    first = put_row(sheet, 1, headings)
    _as_headings(first)
    for cell in first + [put(sheet, row, 1, name) for row, name in enumerate(names, 2)]:
        cell.number_format = "@"
    sheet.sheet_format.defaultColWidth = _COLUMN_WIDTH
    sheet.freeze_panes = "B2"


def _write_about(sheet: Worksheet, formula: Formula) -> None:
    topics = explanation(formula, is_program=True) | {"This workbook": _RULES}
    for row, (topic, line) in enumerate(topics.items(), 1):
        heading, text = put_row(sheet, row, [topic, line])
        heading.font, heading.alignment, text.alignment = _BOLD, _WRAPPED, _WRAPPED
        _fit_height(sheet, row, line, _TEXT_WIDTH)
    sheet.column_dimensions["A"].width = _COLUMN_WIDTH
    sheet.column_dimensions["B"].width = _TEXT_WIDTH


def _as_headings(cells: Iterable[Cell]) -> None:
    for cell in cells:
        cell.font, cell.fill = _BOLD, PatternFill("solid", fgColor="E8ECEF")


def _fit_height(sheet: Worksheet, row: int, text: str, width: int) -> None:
    sheet.row_dimensions[row].height = _LINE_HEIGHT * (math.ceil(len(text) / width) + 0.5)
