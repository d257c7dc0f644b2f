"""Reading a report as a user does: its text, its tables and its figures."""

import html
import json
import re
from contextlib import ExitStack
from unittest import mock
from xml.etree import ElementTree

import pandas as pd

from farmpipe.report import page
from farmpipe.stages.report import report
from farmpipe.storage.parquet import read_tables, write_tables
from tests.simulate import Simulation
from tests.study import TWO_GENES, Study

AWKWARD = ("<script>hit=1</script>", "$x^2$ \\b & 基因")
LONG_CLASSES = (
    "dedifferentiated liposarcoma",
    "malignant fibrous histiocytoma",
    "myxofibrosarcoma",
)


def two_genes(**options):
    return Simulation(**{"n": 90, "p": 80} | TWO_GENES | options)


def plain(markup):
    markup = re.sub(r"<(svg|style|script)\b.*?</\1>", "", markup, flags=re.S)
    markup = re.sub(r"</(p|h\d|li|td|th|dt|dd|figcaption)>", " ", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def number(cell):
    return float(cell.split()[0].replace("−", "-").replace(",", "").rstrip("%"))


class Page:
    def __init__(self, study, inputs=None, drawn=False, sections=tuple(page.SECTIONS)):
        """Write the report of a study whose stages have run.

        Most of its time goes into figures, so their files stay empty unless they are to be `drawn`.
        The first screen is always there, and `sections` names the others.
        """
        self.study, self.inputs = study, inputs or study.report_arguments()
        skipped = {title: lambda _: [] for title in page.SECTIONS if title not in sections}
        with ExitStack() as patches:
            patches.enter_context(mock.patch.dict(page.SECTIONS, skipped))
            if not drawn:
                patches.enter_context(mock.patch.object(page, "as_svg", return_value=""))
            report(**self.inputs)
        self.folder = self.inputs["published"]
        self.verdict = json.loads((self.folder / "verdict.json").read_bytes())
        self.path = self.folder / "report.html"
        self.html = self.path.read_text(encoding="utf-8")
        self.text = plain(self.html)
        header = re.search("<header.*</header>", self.html, re.S)[0]
        self.answer = plain(header)
        questions = re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", header, re.S)
        self.answers = {question: plain(text) for question, text in questions}
        self.figures = {path.stem: path for path in self.folder.glob("figures/*")}

    @classmethod
    def of(cls, folder, kind, simulation, sections=tuple(page.SECTIONS), **keys):
        return cls(Study.of(folder, kind, simulation, **keys).run_stages(), sections=sections)

    def first_screen_if(self, folder, change, validation=False):
        """The first screen, had `change` edited the tables of the evaluation or the validation."""
        source = self.inputs["validations"][0] if validation else self.inputs["evaluation"]
        (tables, facts), path = read_tables(source), folder / "changed.parquet"
        change(tables)
        write_tables(path, tables, facts)
        changed = {"validations": [path]} if validation else {"evaluation": path}
        return Page(self.study, self.inputs | changed | {"published": folder}, sections=())

    def section(self, anchor):
        """The text of a section, or of a fold of the appendix."""
        pattern = f'<(section|details) id="{anchor}".*?(?=</section>|<details id=)'
        return plain(re.search(pattern, self.html, re.S)[0])

    def exported(self, name, **options):
        """A table's file as a data frame."""
        return pd.read_csv(self.folder / f"tables/report/{name}.tsv", sep="\t", **options)

    def rows(self, title):
        """The cells of the first table whose title starts so, headings first."""
        pattern = f'<table [^>]*aria-label="{re.escape(title)}.*?</table>'
        rows = re.findall("<tr>.*?</tr>", re.search(pattern, self.html, re.S)[0], re.S)
        return [[*map(plain, re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.S))] for row in rows]

    def table(self, title):
        """By first cell, and then by heading."""
        headings, *rows = self.rows(title)
        return {row[0]: dict(zip(headings, row, strict=True)) for row in rows}

    def labels(self, figure):
        """The text of a figure's file, which must be well-formed XML."""
        return [text.text for text in ElementTree.parse(self.figures[figure]).findall(".//{*}text")]
