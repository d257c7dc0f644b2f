"""The last step replaces one analysis with another, and touches no file of the user's."""

import shutil

import pytest

from farmpipe.stages.publish import publish

FIRST = ["report.html", "tables/panel.tsv", "tables/validation/results/summary.tsv", "models/a"]
SECOND = ["report.html", "tables/summary.tsv", "models/a", "models/b"]


def write(folder, names, text):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def publish_analysis(results, names, text):
    """Publish these files and a figure and a table named `text`, which all hold that text."""
    made = results / "intermediate"
    shutil.rmtree(made / "published", ignore_errors=True)
    write(made / "published/first", names, text)
    write(made / "published/second", whole([], text), text)
    write(made, [f"cohort-{text}.parquet", "published/first/.snakemake_timestamp"], text)
    publish(
        folders=[made / "published/first", made / "published/second"],
        page=results / "report.html",
        cohort_files=[made / f"cohort-{text}.parquet"],
    )


def shown(results):
    files = {path.relative_to(results).as_posix(): path for path in results.rglob("*")}
    return {
        name: path.read_text()
        for name, path in files.items()
        if path.is_file() and not name.startswith(("intermediate/", "."))
    }


def whole(names, text):
    return dict.fromkeys([*names, f"figures/{text}.svg", f"tables/report/{text}.tsv"], text)


def test_the_last_analysis_goes_even_without_its_intermediate_files(tmp_path):
    publish_analysis(tmp_path, FIRST, "old")
    shutil.rmtree(tmp_path / "intermediate")
    publish_analysis(tmp_path, SECOND, "new")
    assert shown(tmp_path) == whole(SECOND, "new")
    assert not (tmp_path / "tables/validation").exists()


def test_a_users_files_stay_even_with_the_names_of_former_results(tmp_path):
    publish_analysis(tmp_path, FIRST, "old")
    publish_analysis(tmp_path, SECOND, "new")
    users = ["tables/panel.tsv", "tables/effects.tsv", "figures/old.svg", "models/lasso.parquet"]
    users += ["tables/report/old.tsv", "tables/report/notes.tsv"]
    write(tmp_path, users, "mine")
    publish_analysis(tmp_path, SECOND, "newer")
    assert shown(tmp_path) == whole(SECOND, "newer") | dict.fromkeys(users, "mine")
    assert [path.name for path in tmp_path.glob("intermediate/cohort-*")] == [
        "cohort-newer.parquet"
    ]


def test_editing_a_result_leaves_its_source_alone(tmp_path):
    publish_analysis(tmp_path, SECOND, "new")
    (tmp_path / "tables/summary.tsv").write_text("edited")
    assert (tmp_path / "intermediate/published/first/tables/summary.tsv").read_text() == "new"


@pytest.mark.parametrize("copied", range(len(SECOND) + 2))
def test_a_stop_leaves_part_of_one_analysis_and_no_report(tmp_path, monkeypatch, copied):
    publish_analysis(tmp_path, FIRST, "old")
    copiers = [shutil.copyfile] * copied
    with monkeypatch.context() as patch, pytest.raises(IndexError):
        patch.setattr(shutil, "copyfile", lambda *paths: copiers.pop()(*paths))
        publish_analysis(tmp_path, SECOND, "new")
    assert list(shown(tmp_path).values()) == ["new"] * copied
    assert "report.html" not in shown(tmp_path)
    publish_analysis(tmp_path, FIRST, "newer")
    assert shown(tmp_path) == whole(FIRST, "newer")


@pytest.mark.parametrize(
    "line",
    ["../data/x", "{data}/x", "tables/../../data/x", "link/x", "link/../data/x", "", "models"],
)
def test_no_line_of_the_record_removes_anything_outside_the_results(tmp_path, line):
    results, data = tmp_path / "results", tmp_path / "data"
    publish_analysis(results, FIRST, "old")
    write(data, ["x"], "mine")
    (results / "link").symlink_to(data)
    with (results / ".published").open("a") as record:
        print(line.format(data=data), file=record)
    publish_analysis(results, SECOND, "new")
    assert (data / "x").read_text() == "mine"
    assert shown(results) == whole(SECOND, "new")


def test_the_results_folder_may_itself_be_a_link(tmp_path):
    results, scratch = tmp_path / "results", tmp_path / "scratch"
    scratch.mkdir()
    results.symlink_to(scratch)
    publish_analysis(results, FIRST, "old")
    publish_analysis(results, SECOND, "new")
    assert shown(scratch) == whole(SECOND, "new")
