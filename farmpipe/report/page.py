"""Put the sections together into one self-contained page."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import jinja2

from farmpipe.config.root import Config
from farmpipe.core.arrays import Map
from farmpipe.report import checklist
from farmpipe.report.blocks import Block, Figure, Folded, Table, present, unfolded
from farmpipe.report.charts import as_svg, drawing
from farmpipe.report.data import ReportData
from farmpipe.report.export import as_tsv, file_stems
from farmpipe.report.sections import appendix, cohort, methods, performance, validation
from farmpipe.report.sections.answer import answer
from farmpipe.report.sections.genes import signatures

STAMP = "Simulated data"
SECTIONS = {
    "Signature": signatures.blocks,
    "Performance": performance.blocks,
    "Validation": validation.blocks,
    "Cohort": cohort.blocks,
    "Methods": methods.blocks,
    "Appendix": appendix.blocks,
}

_KEYS = "|".join(Config.model_fields)
_CODE = re.compile(
    rf"`([^`]+)`|\b((?:{_KEYS})(?:\.[a-z_]+)+|[\w/.-]+\.(?:tsv|csv|txt|yaml|gmt|gz|parquet))\b"
)
"""What a reader would type: a command in backticks, a dotted key of the config, or a file."""
_SHORTEST_EXPLANATION = 45
"""In characters. A note that opens with less is quicker to read again than to look up."""


class Report(NamedTuple):
    html: str
    figures: dict[str, str]
    """Each figure's SVG, by name."""
    tables: dict[str, str]
    """Each table's TSV, by name."""
    checklist: dict[str, list[str]]


def build_report(study: ReportData, apply: Map = map) -> Report:
    """Draw every section, and return the page with its figures and tables."""
    study = study.without_sets()
    stamp, first = STAMP if study.cohort.simulated else "", answer(study)
    with drawing():
        sections = {title: list(present(blocks(study))) for title, blocks in SECTIONS.items()}
        numbers = _numbers(chain(first.tables, *sections.values()))
        axes = {block.name: block.axes for block in numbers if isinstance(block, Figure)}
        svgs = apply(lambda name: as_svg(axes[name], name, stamp), axes)
        figures = dict(zip(axes, svgs, strict=True))
    items = checklist.checklist(study, numbers, list(sections))
    sections["Appendix"].append(checklist.as_fold(items))
    html, tables = render(
        "page.html", sections, first.tables, answer=first, charts=figures, stamp=stamp
    )
    return Report(html, figures, tables, items)


def render(
    template: str,
    sections: Mapping[str, list[Block]],
    above: Sequence[Table] = (),
    **values: object,
) -> tuple[str, dict[str, str]]:
    """Return a page, and the TSV of each of its tables. Those `above` the sections come first."""
    numbers = _numbers(chain(above, *sections.values()))
    shown = [block for block in numbers if isinstance(block, Table)]
    stems = dict(zip(shown, file_stems(shown), strict=True))
    tables = {stems[table]: as_tsv(table) for table in shown}
    html = _template(template).render(
        sections={title: blocks for title, blocks in sections.items() if blocks},
        sheets=tables,
        stems=stems,
        numbers=numbers,
        notes=_notes(numbers),
        **values,
    )
    return html, tables


def _numbers(blocks: Iterable[Block]) -> dict[Table | Figure, str]:
    """Number the tables and the figures, as in `Table 2`. Folded ones are S1, S2 and so on."""
    numbers, counts = {}, Counter[str]()
    for block in blocks:
        for inner in unfolded([block]):
            if isinstance(inner, Table | Figure):
                series = f"{type(inner).__name__} {'S' if isinstance(block, Folded) else ''}"
                counts[series] += 1
                numbers[inner] = f"{series}{counts[series]}"
    return numbers


def _notes(numbers: Mapping[Table | Figure, str]) -> dict[Table | Figure, str]:
    """Return each note or caption. One that opens as an earlier one did keeps only what is new."""
    notes: dict[Table | Figure, str] = {}
    explained: dict[str, tuple[str, list[str]]] = {}
    for block, number in numbers.items():
        sentences = re.split(r"(?<=\.) ", block.note if isinstance(block, Table) else block.caption)
        first, said = explained.setdefault(sentences[0], (number, sentences))
        if first != number and len(sentences[0]) >= _SHORTEST_EXPLANATION:
            new = [sentence for sentence in sentences if sentence not in said]
            sentences = [f"{first} explains how to read this.", *new]
        notes[block] = " ".join(sentences)
    return notes


def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["around_code"] = _CODE.split
    return environment.get_template(name)
