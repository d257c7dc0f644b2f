import numpy as np
import pytest

from tests.report.pages import AWKWARD, LONG_CLASSES, Page, two_genes
from tests.simulate import CLASSES
from tests.study import Study


def drawn(folder, kind, simulation, **keys):
    return Page(Study.of(folder, kind, simulation, **keys).run_stages(), drawn=True)


@pytest.fixture(scope="session")
def binary(tmp_path_factory):
    """Real signal in two genes, with symbols, and a scanner as the one factor.

    The scanner follows this outcome by chance (p = 0.06), which would make it a hurdle.
    """
    keys = {"methods": ["farmselect", "map", "panel", "lasso"], "technical": "none"}
    study = Study.of(tmp_path_factory.mktemp("binary"), "binary", two_genes(), **keys)
    symbols = [["probe", "symbol"], ["g0", "ABL1"], ["g1", "TP53"]]
    study.set("data.annotation", study.write("probes.tsv", symbols))
    return Page(study.run_stages(), drawn=True)


@pytest.fixture(scope="session")
def survival(tmp_path_factory):
    """With covariates, a validation cohort, and awkward names for the genes with the signal."""
    return drawn(
        tmp_path_factory.mktemp("survival"),
        "survival",
        two_genes(n=180, covariates=2, age_effect=0.6, names=AWKWARD),
        data={"subset": {"site": "A"}, "simulated": True},
        methods=["lasso", "map"],
        covariates=["age", "stage"],
        validation=[{"name": "second", "subset": {"site": "B"}}],
    )


@pytest.fixture(scope="session")
def continuous(tmp_path_factory):
    return drawn(
        tmp_path_factory.mktemp("continuous"),
        "continuous",
        two_genes(),
        methods=["map", "blend"],
        map={"search": "ssvs", "steps": 100, "prior": "binomial", "xi": 0.02},
        factors={"number": 2},
        evaluation={"splits": 4},
    )


@pytest.fixture(scope="session")
def noise(tmp_path_factory):
    """No signal, no factor, and one method, which selects nothing."""
    simulation = two_genes(effect=0, factors=0)
    return drawn(tmp_path_factory.mktemp("noise"), "binary", simulation, methods=["map"])


@pytest.fixture(scope="session")
def failed(tmp_path_factory):
    """A panel with covariates. One validation cohort is shuffled, and one has lost most cases."""
    study = Study.of(
        tmp_path_factory.mktemp("failed"),
        "binary",
        two_genes(n=420, p=30, names=("=1+1", "-2")),
        data={"subset": {"site": "A"}},
        methods=["panel"],
        panel={"size": 4},
        covariates=["age", "stage"],
        evaluation={"splits": 6},
        validation=[{"name": name, "subset": {"site": name}} for name in ("shuffled", "rare")],
    )
    samples = study.frame("samples").assign(
        site=np.repeat(["A", "shuffled", "rare"], [160, 80, 180])
    )
    shuffled = samples.site == "shuffled"
    samples.loc[shuffled, "status"] = np.random.default_rng(0).permutation(samples.status[shuffled])
    samples.loc[samples.query("site == 'rare' and status == 'ill'").index[15:], "site"] = "lost"
    study.rewrite("samples", samples)
    return Page(study.run_stages(), drawn=True)


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    """A panel with a covariate, for classes with long names."""
    study = Study.of(
        tmp_path_factory.mktemp("classes"),
        "multiclass",
        two_genes(p=30, effect=2.0, subtypes=True),
        methods=["panel"],
        panel={"size": 5},
        covariates=["age"],
        evaluation={"splits": 2},
    )
    names = dict(zip(CLASSES, LONG_CLASSES, strict=True))
    study.rewrite("samples", study.frame("samples").replace({"subtype": names}))
    return Page(study.run_stages(), drawn=True)


@pytest.fixture(scope="session")
def many(tmp_path_factory):
    """A panel of 110 genes for survival, without splits."""
    keys = {"methods": ["panel"], "evaluation": {"splits": 0}}
    keys |= {"panel": {"size": 110, "include": [f"g{row}" for row in range(110)]}}
    return drawn(tmp_path_factory.mktemp("many"), "survival", two_genes(n=150, p=120), **keys)


@pytest.fixture(scope="session")
def cohorts(tmp_path_factory):
    study = Study.pooling(
        tmp_path_factory.mktemp("cohorts"), names=["a", "a_long_cohort_name", "c"]
    )
    study.set("evaluation.splits", 2)
    study.set("methods", ["lasso", "map"])
    return Page(study.run_stages(), drawn=True)
