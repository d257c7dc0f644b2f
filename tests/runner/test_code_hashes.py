"""What each rule's digest covers, against the import graph that grimp builds by parsing."""

import grimp
import pytest

from farmpipe.runner.code_hashes import PACKAGE, SourceTree
from farmpipe.runner.fingerprints import software_versions

STAGES = sorted(PACKAGE.glob("stages/[!_]*.py"))
FITTING = ("load", "preprocess", "fit", "hold_out")
NOT_HASHED = "farmpipe.config"


def hashed_modules(stage):
    files = SourceTree({}).reached_from([stage]) - {stage}
    names = (path.relative_to(PACKAGE.parent) for path in files if path.suffix == ".py")
    return {".".join(name.with_suffix("").parts).removesuffix(".__init__") for name in names}


@pytest.fixture(scope="module")
def graph():
    graph = grimp.build_graph("farmpipe", cache_dir=None)
    for module in [module for module in graph.modules if module.startswith(NOT_HASHED)]:
        graph.remove_module(module)
    return graph


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage.stem)
def test_a_digest_covers_what_the_stage_can_import_and_no_more(stage, graph):
    reached = graph.find_upstream_modules(f"farmpipe.stages.{stage.stem}")
    packages = {name.rsplit(".", depth)[0] for name in reached for depth in (1, 2, 3)}
    assert hashed_modules(stage) == reached | packages


@pytest.mark.parametrize("rule", FITTING)
def test_no_fit_depends_on_the_evaluation_beyond_its_splits(rule):
    modules = hashed_modules(PACKAGE / f"stages/{rule}.py")
    later = {
        name for name in modules if name.startswith(("farmpipe.evaluation.", "farmpipe.report"))
    }
    assert later <= {"farmpipe.evaluation.splits"}


def test_a_librarys_version_counts_for_the_rules_that_import_it():
    versions = software_versions()
    before = SourceTree(versions).stage_hashes()

    def changed_by(library):
        after = SourceTree(versions | {library: "0"}).stage_hashes()
        return {rule for rule in before if after[rule] != before[rule]}

    assert changed_by("matplotlib") == {"report", "overview"}
    assert changed_by("numpy") >= {*FITTING, "aggregate", "report"}
    assert "fit" in changed_by("numba") and "load" not in changed_by("numba")


def test_the_table_of_genes_counts_for_the_rules_that_match_genes():
    table = PACKAGE / "cohorts/gene_identity/data/human_genes.tsv.gz"
    rules = {stage.stem for stage in STAGES if table in SourceTree({}).reached_from([stage])}
    assert rules >= {"load", "prepare_validation", "aggregate", "report"}
    assert "hold_out" not in rules
