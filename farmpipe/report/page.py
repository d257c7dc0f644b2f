"""Put the sections together into one self-contained page."""

from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from farmpipe.report.answer import answer
from farmpipe.report.blocks import Block, Figure, Folded, Items, Passage, Table, Terms, unfolded
from farmpipe.report.data import ReportData
from farmpipe.report.export import as_tsv, file_stems
from farmpipe.report.plot import drawing
from farmpipe.report.sections import appendix, cohort, methods, performance, signatures, validation

_SECTIONS = {
    "Signature": signatures.blocks,
    "Performance": performance.blocks,
    "Validation": validation.blocks,
    "Cohort": cohort.blocks,
    "Methods": methods.blocks,
    "Appendix": appendix.blocks,
}


class Report(NamedTuple):
    html: str
    figures: dict[str, str]
    """Each figure's SVG, by name."""
    tables: dict[str, str]
    """Each table's TSV, by name."""


def build_report(study: ReportData) -> Report:
    """Draw every section, and return the page with its figures and tables."""
    stamp, first = "Simulated data" if study.cohort.simulated else "", answer(study)
    with drawing():
        sections = {title: list(blocks(study)) for title, blocks in _SECTIONS.items()}
        every = list(unfolded(chain(first.tables, *sections.values())))
        figures = {b.name: b.plot.svg(b.name, stamp) for b in every if isinstance(b, Figure)}
    shown = [block for block in every if isinstance(block, Table)]
    stems = dict(zip(map(id, shown), file_stems(shown), strict=True))
    tables = {stems[id(table)]: as_tsv(table) for table in shown}
    html = _template().render(
        answer=first,
        sections={title: blocks for title, blocks in sections.items() if blocks},
        charts=figures,
        sheets=tables,
        stem_of=lambda table: stems[id(table)],
        stamp=stamp,
    )
    return Report(html, figures, tables)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    kinds = (Table, Figure, Items, Terms, Passage, Folded)
    tests: dict[str, Any] = {kind.__name__.lower(): partial(_is_a, kind) for kind in kinds}
    environment.tests.update(tests)
    return environment.get_template("page.html")


def _is_a(kind: type, block: Block) -> bool:
    return isinstance(block, kind)
