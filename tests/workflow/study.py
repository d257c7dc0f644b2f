"""A tiny simulated study that uses every rule, and ways to run it and see what ran."""

import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import yaml

ROOT = Path(__file__).parents[2]
FARMPIPE = [sys.executable, "-P", "-m", "farmpipe"]
OUTCOME = {"column": "event", "time": "years", "horizon": 1.5}
CONFIG = {
    "data": {
        "expression": {"path": "data/expression {1}.tsv"},
        "samples": [{"path": "data/échantillons.tsv"}],
        "genes": {"path": "data/genes.txt"},
        "annotation": {"path": "data/annotation.tsv"},
        "subset": {"site": {"pattern": "^[AB]{1}$"}, "sex": ["F", "M"]},
        "simulated": True,
    },
    "outcome": OUTCOME,
    "covariates": [{"column": "age"}],
    "group": {"column": "patient"},
    "validation": [
        {
            "name": "other",
            "expression": {"path": "data/other.tsv"},
            "samples": [{"path": "data/other_samples.tsv"}],
            "outcome": dict(OUTCOME),
        }
    ],
    "methods": ["farmselect", "map", "lasso"],
    "tuning": {"folds": 4},
    "evaluation": {"splits": 4},
}

# A dry run spends most of its time on imports, which a fork server does once.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["snakemake.cli", "snakemake.workflow", __name__])


class Study:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.results = self.folder / "results"
        self.config_file = self.folder / "config/config.yaml"

    @classmethod
    def new(cls, folder, config=CONFIG):
        study = cls(folder)
        data = study.folder / "data"
        data.mkdir(parents=True)
        study.config_file.parent.mkdir()
        _write_cohort(data / "expression {1}.tsv", data / "échantillons.tsv", "S", 80, seed=1)
        _write_cohort(data / "other.tsv", data / "other_samples.tsv", "V", 50, seed=2)
        (data / "genes.txt").write_text("".join(f"g{gene}\n" for gene in range(55)))
        symbols = "".join(f"g{gene}\tSYM{gene}\n" for gene in range(60))
        (data / "annotation.tsv").write_text("probe\tsymbol\n" + symbols)
        study.write_config(config)
        return study

    def copy(self, folder):
        return Study(shutil.copytree(self.folder, folder, symlinks=True))

    @property
    def config(self):
        return yaml.safe_load(self.config_file.read_bytes())

    def write_config(self, config):
        self.config_file.write_text(yaml.safe_dump(config, sort_keys=False))

    def set(self, key, value):
        """Set a dotted key. In a list, that of the first entry."""
        config = place = self.config
        *sections, name = key.split(".")
        for section in sections:
            place = place.setdefault(section, {})
            place = place[0] if isinstance(place, list) else place
        place[name] = value
        self.write_config(config)

    def start(self, *options, command="run", **popen):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*FARMPIPE, command, self.folder, *options], **pipes, **popen)

    def attempt(self, *options, **popen):
        process = self.start(*options, **popen)
        output = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, *output)

    def run(self, *options):
        """The jobs that ran."""
        shutil.rmtree(self.folder / ".snakemake/log", ignore_errors=True)
        finished = self.attempt(*options)
        assert finished.returncode == 0, finished.stderr
        return jobs_in(self.messages())

    def messages(self):
        return "".join(log.read_text() for log in sorted(self.folder.glob(".snakemake/log/*")))

    def planned(self, *options, snakefile=ROOT / "workflow/Snakefile"):
        """The jobs that would run."""
        log = self.folder / "dry-run.txt"
        arguments = ["--dry-run", "--snakefile", str(snakefile), *options]
        process = _FORKS.Process(target=_snakemake, args=(self.folder, arguments, log))
        process.start()
        process.join()
        assert process.exitcode == 0, log.read_text()
        return jobs_in(log.read_text())

    def published(self):
        """The bytes of each result outside `intermediate/`."""
        files = (path for path in self.results.rglob("*") if path.is_file())
        named = {path.relative_to(self.results).as_posix(): path for path in files}
        return {
            name: path.read_bytes()
            for name, path in named.items()
            if not name.startswith("intermediate/")
        }


def jobs_in(messages):
    """Each job is named by its log, as in `fit/lasso`."""
    return set(re.findall(r"^    log: \S*logs/(\S+)\.log$", messages, re.MULTILINE))


def assert_same_results(study, other):
    ours, theirs = study.published(), other.published()
    assert sorted(ours) == sorted(theirs)
    assert [name for name in ours if ours[name] != theirs[name]] == []


def wait_for(condition, process=None):
    for _ in range(30_000):
        if condition():
            return
        assert process is None or process.poll() is None, process.communicate()
        time.sleep(0.01)
    raise TimeoutError


def _snakemake(folder, arguments, log):
    from snakemake.cli import main

    os.chdir(folder)
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    main(arguments)


def _write_cohort(expression, samples, prefix, count, seed):
    rng = np.random.default_rng(seed)
    loadings = np.random.default_rng(0).normal(size=(60, 1))
    values = 8 + loadings * rng.normal(size=count) + rng.normal(size=(60, count))
    onset = rng.exponential(2 * np.exp(values[1] - values[0]))
    follow_up = rng.uniform(1, 9, count)
    ids = [f"{prefix}{sample:03}" for sample in range(count)]
    rows = [["gene", *ids], *([f"g{gene}", *row.round(3)] for gene, row in enumerate(values))]
    _write_tsv(expression, rows)
    columns = {
        "sample": ids,
        "patient": [f"P{prefix}{sample * 9 // 10}" for sample in range(count)],
        "event": (onset < follow_up).astype(int),
        "years": np.minimum(onset, follow_up).round(3),
        "age": rng.integers(30, 80, count),
        "sex": rng.choice(["F", "M"], count),
        "site": rng.choice(["A", "B"], count),
    }
    _write_tsv(samples, [list(columns), *zip(*columns.values(), strict=True)])


def _write_tsv(path, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
