import pytest

from tests.report.pages import Page
from tests.report.studies import AWKWARD, config, write_files, write_tsv


@pytest.fixture(scope="session")
def binary(tmp_path_factory):
    """Real signal in two genes, with symbols, and a batch as the one factor."""
    folder = tmp_path_factory.mktemp("binary")
    write_files(folder)
    symbols = [["probe", "symbol"], ["g0", "ABL1"], ["g1", "TP53"]]
    write_tsv(folder / "probes.tsv", symbols)
    methods = ["farmselect", "map", "panel", "lasso"]
    return Page.of(folder, config(data={"annotation": "probes.tsv"}, methods=methods))


@pytest.fixture(scope="session")
def survival(tmp_path_factory):
    """With covariates, a validation cohort, and awkward names for the genes with the signal."""
    folder = tmp_path_factory.mktemp("survival")
    write_files(folder, n=180, age_effect=0.6, names=AWKWARD)
    keys = config(
        "survival",
        data={"subset": {"site": "first"}, "simulated": True},
        methods=["lasso", "map"],
        covariates=["age", "stage"],
        validation=[{"name": "second", "subset": {"site": "second"}}],
    )
    return Page.of(folder, keys)


@pytest.fixture(scope="session")
def continuous(tmp_path_factory):
    folder = tmp_path_factory.mktemp("continuous")
    write_files(folder)
    keys = config(
        "continuous",
        methods=["map", "blend"],
        map={"search": "ssvs", "steps": 100, "prior": "binomial", "xi": 0.02},
        factors={"number": 2},
        evaluation={"splits": 4},
    )
    return Page.of(folder, keys)


@pytest.fixture(scope="session")
def noise(tmp_path_factory):
    """No signal, no factor, and one method, which selects nothing."""
    folder = tmp_path_factory.mktemp("noise")
    write_files(folder, signal=0, factor=0)
    return Page.of(folder, config(methods=["map"]))
