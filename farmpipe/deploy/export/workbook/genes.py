"""The sheets Genes, Read and Logs: where each gene was pasted, its number, and its log value.

A gene has the same row in all three, and a sample has its column of Expression in the last two.
"""

from collections.abc import Iterator

import numpy as np
from openpyxl import Workbook
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from farmpipe.core.counts import UPPER_QUARTILE
from farmpipe.core.transforms import LAST_CYCLE, MOST_CYCLES, UNDETERMINED_CODE
from farmpipe.deploy.export.formula import MISSING_WORDS, UNDETERMINED_WORDS, Formula, translated
from farmpipe.deploy.export.workbook.cells import (
    Live,
    define,
    literal_pattern,
    put,
    put_columns,
    put_row,
)
from farmpipe.deploy.export.workbook.steps import FUNCTIONS, LAST_ROW, Steps, message_if

_FAULT = '"is *"'
"""The pattern of the words in Read that leave a sample without a result."""


class GeneSheets:
    def __init__(self, book: Workbook, formula: Formula, steps: Steps) -> None:
        self._formula, self._frozen, self._steps = formula, formula.frozen, steps
        self._scored, self._all = len(formula.frozen.genes), len(formula.genes["gene"])
        self._genes, self._read, self._logs = map(book.create_sheet, ("Genes", "Read", "Logs"))
        self._letters: dict[str, str] = {}
        """The columns of Genes, by name."""
        steps.ranges |= {
            "given": f"Read!{{letter}}$2:{{letter}}${1 + self._scored}",
            "all_given": f"Read!{{letter}}$2:{{letter}}${1 + self._all}",
            "logs": f"Logs!{{letter}}$2:{{letter}}${1 + self._scored}",
        }

    def write(self) -> None:
        """Fill the three sheets, and add the steps, faults and notes of the genes."""
        self._write_genes()
        formula, fills_low = self._formula, self._frozen.model.fills_low
        self._write_grid(self._read, self._all, self._read_codes())
        self._steps.add("measured", "COUNT({given})")
        self._steps.add("undetermined", 'COUNTIF({given},"undetermined")')
        self._steps.add("median", "MEDIAN({given})")
        self._steps.add("lowest", "MIN({given})")
        self._steps.add("highest", "MAX({given})")
        self._steps.add("slope", "SLOPE({given},of_center)", failed="0")
        if formula.scale == "ct":
            cycles = f"INDEX(pasted,2,{{column}}):INDEX(pasted,{LAST_ROW},{{column}})"
            highest = f'LARGE({cycles},1+COUNTIF({cycles},">{MOST_CYCLES:g}"))'
            self._steps.add(
                "last_cycle", f"MAX({LAST_CYCLE:g},{highest})", failed=f"{LAST_CYCLE:g}"
            )
            self._steps.notes.append(
                'IF({undetermined}>0,"Undetermined wells taken as cycle "&{last_cycle}&": "'
                '&{undetermined}&". ","")'
            )
        if formula.normalises:
            self._size_factor_steps()
        self._write_grid(self._logs, self._scored, self._log_codes())
        self._steps.add("filled_share", "SUMPRODUCT(of_share*ISTEXT({logs}))")
        absent_share = 'SUMPRODUCT(of_share*({given}="absent"))'
        self._steps.add("unmeasured_share", absent_share if fills_low else "{filled_share}")
        offsets = "MEDIAN(IF(ISNUMBER({logs})*of_sets_offset,{logs}-of_center))"
        self._steps.add(
            "offset", offsets if formula.offset_step else "0", is_array=True, failed="0"
        )
        self._steps.add("filled", f"{self._scored}-COUNT({{logs}})")
        how = " as not detected" if fills_low else ""
        self._steps.notes.append(
            f'IF({{filled}}>0,"Missing genes filled in{how}: "&{{filled}}&". ","")'
        )

        self._steps.add("faulty", f"COUNTIF({{all_given}},{_FAULT})")
        self._steps.add("first_faulty", f"MATCH({_FAULT},{{all_given}},0)")
        gene, symbol = "INDEX(all_gene,{first_faulty})", "INDEX(all_symbol,{first_faulty})"
        named = (
            f'IF({symbol}="",{gene},{symbol})&" "&INDEX({{all_given}},{{first_faulty}})'
            '&IF({faulty}>1,", and other genes at fault: "&({faulty}-1),"")'
        )
        checks = (
            message_if(f"({condition})*1>0", message) for condition, message in formula.checks()
        )
        self._steps.faults += [f'IF({{faulty}}>0,{named},"")', *checks]

    def _write_genes(self) -> None:
        formula, model, genes = self._formula, self._frozen.model, self._formula.genes
        step, rows = formula.offset_step, range(2, 2 + self._all)
        fixed = {"gene": genes["gene"], "symbol": genes["symbol"]}
        fixed |= {f"weights_{score}": column for score, column in enumerate(formula.weights.T, 1)}
        fixed |= {"fill": model.fill, "center": model.center, "share": self._frozen.model.shares}
        fixed["shift"] = genes["shift"]
        if step:
            fixed["sets_offset"] = 1 * (np.arange(self._scored) % step == 0)
        if formula.clips:
            fixed |= {"lower": model.lower, "upper": model.upper}
        if formula.normalises:
            fixed |= {name: genes[name] for name in ("typical_count", "panel_count")}
        fixed["id_pattern"] = map(literal_pattern, genes["gene"])
        fixed["symbol_pattern"] = map(literal_pattern, genes["symbol"])
        letters = put_columns(self._genes, fixed)
        live = {
            "found_by": "IF(ISNUMBER(MATCH({id_pattern},INDEX(pasted,0,1),0)),{id_pattern},"
            "IF(ISNUMBER(MATCH({number},INDEX(pasted,0,1),0)),{number},"
            'IF({symbol}="",{id_pattern},{symbol_pattern})))',
            "pasted_row": 'IFERROR(IF(COUNTIF(INDEX(pasted,0,1),"="&{found_by})>1,"repeated",'
            'MATCH({found_by},INDEX(pasted,0,1),0)),"absent")',
            "used_shift": "IF(AND({found_by}={symbol_pattern},{symbol}<>{gene}),{shift},0)",
            "used_fill": 'IF({pasted_row}="absent",{center},{fill})',
        }
        if formula.normalises:
            chosen = (
                f"IF(absent_normalisers>{formula.most_absent},{{panel_count}},{{typical_count}})"
            )
            live["used_count"] = (
                f'IF(AND(ISNUMBER({{pasted_row}}),{chosen}>0),{chosen}/2^{{used_shift}},"")'
            )
        letters |= {name: get_column_letter(at) for at, name in enumerate(live, 1 + len(letters))}
        self._letters = letters
        for row, gene in zip(rows, genes["gene"], strict=True):
            names = {name: f"{letter}{row}" for name, letter in letters.items()}
            # A spreadsheet turns an id of digits into a number as it is pasted.
            names["number"] = str(int(gene)) if gene.isdecimal() else names["id_pattern"]
            codes = (Live(translated(code, {}, names)) for code in live.values())
            put_row(self._genes, row, codes, start=1 + len(fixed))
        for column, name in enumerate(live, 1 + len(fixed)):
            put(self._genes, 1, column, name)
        for name, letter in letters.items():
            is_of_all = name in ("gene", "symbol", "typical_count", "used_count")
            last = 1 + (self._all if is_of_all else self._scored)
            define(
                self._genes,
                f"all_{name}" if is_of_all else f"of_{name}",
                f"${letter}$2:${letter}${last}",
            )
        if formula.normalises:
            found = f"Genes!${letters['pasted_row']}$2:${letters['pasted_row']}${1 + self._all}"
            absent = Live(f'SUMPRODUCT((all_typical_count>0)*({found}="absent"))')
            self._steps.constant("absent_normalisers", [absent])

    def _write_grid(self, sheet: Worksheet, genes: int, codes: Iterator[str]) -> None:
        """Write each gene's formula for all samples, with the names of its row and their steps."""
        for column, letter in self._steps.columns.items():
            put(sheet, 1, column, Live(f'IF(ISTEXT(Steps!{letter}$1),Steps!{letter}$1,"")'))
        for row, code in zip(range(2, 2 + genes), codes, strict=True):
            put(sheet, row, 1, self._formula.genes["gene"][row - 2])
            names = {name: f"Genes!${letter}{row}" for name, letter in self._letters.items()}
            names |= {step: f"Steps!{{letter}}${place}" for step, place in self._steps.rows.items()}
            names["read"] = f"Read!{{letter}}{row}"
            names["cell"] = f"INDEX(pasted,{names['pasted_row']},{{column}})"
            code = translated(f'IF(ISTEXT({{sample}}),{code},"")', FUNCTIONS, names)
            for column, letter in self._steps.columns.items():
                put(sheet, row, column, Live(code.format(letter=letter, column=column)))

    def _read_codes(self) -> Iterator[str]:
        """Yield for each gene the formula of its pasted number, or of a word in its place."""
        scale, fills_low = self._formula.scale, self._frozen.model.fills_low
        number, other = "{cell}", '"is not a number"'
        self._steps.constant("missing_words", MISSING_WORDS)
        if scale == "counts":
            number = 'IF({cell}<0,"is negative",{cell})'
        elif scale == "ct":
            self._steps.constant("undetermined_words", UNDETERMINED_WORDS)
            number = (
                f'IF({{cell}}={UNDETERMINED_CODE:g},"undetermined",'
                f'IF(ABS({{cell}})>{MOST_CYCLES:g},"is not a Ct",{{cell}}))'
            )
            other = f'IF({_is_among("{cell}", "undetermined_words")},"undetermined",{other})'
        selected = set(self._frozen.selected.tolist())
        for gene in range(self._all):
            absent = "is not in column A of Expression" if gene in selected else "absent"
            missing = "is missing" if gene in selected and not fills_low else "missing"
            text = f'IF({_is_among("{cell}", "missing_words")},"{missing}",{other})'
            yield (
                f'IF({{pasted_row}}="absent","{absent}",IF({{pasted_row}}="repeated",'
                f'"is in several rows",IF(ISNUMBER({{cell}}),{number},'
                f'IFERROR({text},"is not a number"))))'
            )

    def _log_codes(self) -> Iterator[str]:
        """Yield for each gene of the score the formula of the value that is weighted."""
        formula, model = self._formula, self._frozen.model
        for gene in range(self._scored):
            value = formula.gene_value(shifted=bool(formula.genes["shift"][gene]))
            value = value.replace("{shift}", "{used_shift}")
            if np.isfinite(model.lower[gene]):
                value = f"MAX({value},{{lower}})"
            if np.isfinite(model.upper[gene]):
                value = f"MIN({value},{{upper}})"
            other = "{read}"
            if formula.scale == "ct":
                last = value.replace("{x}", "{last_cycle}")
                other = f'IF({{read}}="undetermined",{last},{other})'
            yield f"IF(ISNUMBER({{read}}),{value.replace('{x}', '{read}')},{other})"

    def _size_factor_steps(self) -> None:
        counts = "IF(ISNUMBER({all_given})*ISNUMBER(all_used_count),"
        self._steps.add("normalisers", "COUNT(all_used_count)")
        self._steps.add("counted", f"SUM({counts}1,0))", is_array=True)
        self._steps.add("reads", f"SUM({counts}{{all_given}},0))", is_array=True)
        if self._frozen.coding.by_upper_quartile:
            quartile = f"PERCENTILE({counts}IF({{all_given}}>0,{{all_given}})),0.75)"
            self._steps.add("size_factor", f"{quartile}/{UPPER_QUARTILE:g}", is_array=True)
            return
        self._steps.add("ratio", f"MEDIAN({counts}{{all_given}}/all_used_count))", is_array=True)
        self._steps.add("expected", f"SUM({counts}all_used_count,0))", is_array=True)
        self._steps.add("size_factor", "IF({ratio}>0,{ratio},{reads}/{expected})")


def _is_among(cell: str, words: str) -> str:
    return f"SUMPRODUCT(1*({words}=LOWER(TRIM({cell}))))>0"
