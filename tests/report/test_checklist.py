"""The checklist has every item of its guidelines, and points only to what the page has."""

import re

from farmpipe.report.checklist import AUTHOR


def where(page):
    return page.study.table("checklist", index_col="item")["where"]


def test_every_item_is_there_and_those_of_remark_only_for_survival(binary, survival):
    for page, expected in (binary, {"TRIPOD+AI": 27}), (survival, {"TRIPOD+AI": 27, "REMARK": 20}):
        found = {re.fullmatch(r"(.*) (\d+)[a-g]?", item).groups() for item in where(page).index}
        assert found == {(name, str(k + 1)) for name in expected for k in range(expected[name])}
    assert len(where(binary)) == len(binary.table("Where each item")) == 52


def test_an_item_points_to_the_table_or_figure_that_answers_it(survival):
    titles = dict(re.findall(r"<b>((?:Table|Figure) S?\d+)\.</b> (.*?)</span>", survival.html))

    def shown(item):
        numbers = re.findall(r"(?:Table|Figure) S?\d+", where(survival)[item])
        return " ".join(titles[number] for number in numbers)

    assert shown("TRIPOD+AI 20c") == "Characteristics of each cohort"
    assert "Kaplan-Meier curves in second" in shown("REMARK 15")
    assert "the covariates" in shown("REMARK 17")


def test_what_the_page_lacks_is_left_to_the_author(binary):
    assert where(binary)["TRIPOD+AI 17"] == where(binary)["TRIPOD+AI 20c"] == AUTHOR
