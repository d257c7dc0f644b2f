"""The one builder of studies for tests: a folder, and ways to load it, run it and see what ran."""

import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import yaml

from farmpipe.cohorts.loading import load_cohort
from farmpipe.cohorts.validation import load_validation_cohort
from farmpipe.config.inputs import InputSettings
from farmpipe.config.reading import read_config, validate_config
from farmpipe.evaluation.claims.verdict import conclude
from farmpipe.methods.references import RANDOM_GENES
from farmpipe.stages.publish import publish
from farmpipe.storage.cohorts import read_cohort, write_cohort
from farmpipe.storage.parquet import write_table
from farmpipe.storage.tables import EVALUATION, VALIDATION
from tests.rules import jobs_of, perform
from tests.simulate import OUTCOMES, Simulation
from tests.small_tables import SAMPLES, as_text, table_rows
from tests.workflow import forks

ROOT = Path(__file__).parents[1]
FARMPIPE = [sys.executable, "-P", "-m", "farmpipe"]
OUTCOME = {"column": "event", "time": "years", "horizon": 1.5}
CONFIG = {
    "data": {
        "expression": {"path": "data/expression {1}.tsv"},
        "samples": [{"path": "data/échantillons.tsv"}],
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
"""A tiny study that uses every rule."""
THREE_OUTCOMES = [
    OUTCOMES["binary"],
    OUTCOMES["continuous"] | {"covariates": ["age"]},
    OUTCOMES["survival"] | {"name": "os", "subset": {"site": "A"}},
]
QUICK = {"tuning": {"folds": 3}}
TWO_GENES = {"factors": 1, "effect": (1.5, -1.5), "loaded": False, "ties": False}
"""Options of a `Simulation` in which g0 and g1 carry the signal, and the factor has none of it."""


class Study:
    random_sets = 10
    """Fewer than a run draws, for speed."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.results = self.folder / "results"
        self.config_file = self.folder / "config/config.yaml"
        self._keys, self._jobs = {}, {}

    @classmethod
    def new(cls, folder, config=CONFIG):
        """A study with the files that `CONFIG` names, and a list of genes."""
        study = cls(folder)
        data = study.folder / "data"
        data.mkdir(parents=True)
        training = Simulation(n=80, p=60, groups=72, seed=1, **TWO_GENES)
        training.write(data / "expression {1}.tsv", data / "échantillons.tsv")
        other = replace(training, n=50, groups=45, seed=2)
        other.write(data / "other.tsv", data / "other_samples.tsv")
        (data / "genes.txt").write_text("".join(f"g{gene}\n" for gene in range(55)))
        symbols = "".join(f"g{gene}\tSYM{gene}\n" for gene in range(60))
        (data / "annotation.tsv").write_text("probe\tsymbol\n" + symbols)
        study.write_config(config)
        return study

    @classmethod
    def of(cls, folder, kind="binary", simulation=None, data=None, **keys):
        """A quick study with these keys, and with the files of a simulation if one is given."""
        study = cls(folder)
        files = {"expression": "expression.tsv", "samples": "samples.tsv"}
        config = {
            "data": files | (data or {}),
            "outcome": OUTCOMES[kind],
            "methods": ["lasso"],
            "evaluation": {"splits": 10},
        }
        study.write_config(config | QUICK | keys)
        if simulation:
            simulation.write(*(study.folder / name for name in files.values()))
        return study

    @classmethod
    def pooling(cls, folder, kind="binary", names="abc", **options):
        """A quick study of simulated cohorts, each in NAME.tsv and NAME_samples.tsv."""
        study = cls.of(folder, kind)
        data = []
        for seed, name in enumerate(names, 1):
            entry = {"name": name, "expression": f"{name}.tsv", "samples": f"{name}_samples.tsv"}
            simulation = Simulation(**{"n": 30, "p": 40, "seed": seed} | options)
            simulation.write(study.folder / entry["expression"], study.folder / entry["samples"])
            data.append(entry)
        study.set("data", data)
        return study

    @classmethod
    def of_outcomes(cls, folder, outcomes=THREE_OUTCOMES, **keys):
        """A quick study in which g0 and g1 predict the class, the level and survival."""
        study = cls.of(folder, simulation=Simulation(n=90, p=40, **TWO_GENES), **keys)
        config = {key: value for key, value in study.config.items() if key != "outcome"}
        study.write_config(config | {"outcomes": outcomes, "evaluation": {"splits": 4}})
        return study

    def copy(self, folder):
        copy = Study(shutil.copytree(self.folder, folder, symlinks=True))
        copy._keys, copy._jobs = self._keys, self._jobs
        return copy

    @property
    def config(self):
        return yaml.safe_load(self.config_file.read_bytes())

    def write(self, name, content):
        """Write rows, text or bytes to a file, and return its name."""
        content = as_text(content) if isinstance(content, list) else content
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def describe(self, samples=SAMPLES, **columns):
        """Write the small table of samples, with these columns."""
        self.write("samples.tsv", table_rows(samples, **columns))

    def write_config(self, config):
        self.config_file.parent.mkdir(parents=True, exist_ok=True)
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

    def set_entry(self, name, **keys):
        """Set keys of one of several cohorts."""
        entries = self.config["data"]
        self.set("data", [entry | keys if entry["name"] == name else entry for entry in entries])

    def frame(self, name):
        """A TSV file of the study, by its first column."""
        return pd.read_csv(self.folder / f"{name}.tsv", sep="\t", index_col=0)

    def rewrite(self, name, frame):
        frame.to_csv(self.folder / f"{name}.tsv", sep="\t")

    def pooled(self):
        """Load and pool the cohorts, by way of the files that the jobs store."""
        self._jobs = jobs_of(self.folder, target="load")
        for job in self._jobs.values():
            self._perform(job)
        return self.cohort

    def config_with(self, outcome=None, **keys):
        """The validated config, with these sections and these keys of `data`."""
        config = self.config
        config["outcome"] |= outcome or {}
        for key, value in keys.items():
            if key not in InputSettings.model_fields:
                config["data"][key] = value
            elif value is not None:
                config[key] = value
        return validate_config(config)

    def settings(self, **keys):
        return self.config_with(**keys).cohort_settings()

    def load(self, **keys):
        return load_cohort(self.settings(**keys), self.folder)[0]

    def validate(self, entry, **keys):
        """Load a validation cohort."""
        config = self.config_with(validation=[{"name": "second", **entry}], **keys)
        settings = config.validation_settings("second")
        return load_validation_cohort(settings, self.load(**keys), self.folder)[0]

    def run_stages(self, cohort=None, batches=1):
        """Run the rules' jobs in this process, and publish. A cohort stands in for the files.

        The report, and the evidence that only it reads, are left to `report_arguments`.
        """
        shutil.rmtree(self.results / "intermediate", ignore_errors=True)
        self._keys = self._keys_for(cohort) if cohort else {}
        splits = read_config(self.folder).evaluation.splits
        with patch("farmpipe.runner.plan.batch_size", lambda _: -(-splits // batches) or 1):
            self._jobs = jobs = jobs_of(self.folder, self._keys)
        if cohort:
            self._store(jobs["load"], cohort)
        for name, job in jobs.items():
            is_replaced = cohort and job.rule in ("load", "load_member")
            if not is_replaced and name not in ("weigh_genes", "report", "publish"):
                self._perform(job)
        return self._publish()

    def _keys_for(self, cohort):
        """What a config would say of a cohort's covariates and of its parts."""
        keys = {}
        if cohort.coding.terms and "covariates" not in self.config:
            keys["covariates"] = cohort.coding.terms
        if cohort.cohort_names and not isinstance(self.config["data"], list):
            keys["data"] = [self.config["data"] | {"name": name} for name in cohort.cohort_names]
        return keys

    def _store(self, job, cohort):
        write_cohort(self.folder / job.values["cohort"], cohort)

    def _perform(self, job):
        def with_fewer_sets(value):
            if not isinstance(value, dict):
                return value
            if value.get("name") == RANDOM_GENES:
                return value | {"sets": self.random_sets}
            return {key: with_fewer_sets(inner) for key, inner in value.items()}

        perform(self.folder, job._replace(values=with_fewer_sets(job.values)))

    def _publish(self):
        made = self.results / "intermediate/published"
        folders = [self.folder / name for name in self._jobs["publish"].values["folders"]]
        folders = {*folders, *made.glob("validate/*")}
        cohort_files = [self.intermediate("cohort"), self.intermediate("clinical")]
        publish(folders=folders, page=self.results / "report.html", cohort_files=cohort_files)
        return self

    def run_validation(self, name, standardize="training", cohort=None):
        """After `run_stages`, apply the models to a cohort that stands in for a validation's."""
        entry = {"name": name, "standardize": standardize, "expression": "new.tsv"}
        jobs = jobs_of(self.folder, self._keys | {"validation": [entry | {"samples": "new.tsv"}]})
        self._store(loading := jobs.pop(f"load_validation/{name}"), cohort)
        write_table(self.folder / loading.values["clinical"], {"sample": cohort.samples})
        for job in jobs.values():
            if job.values.get("name") == name:
                self._perform(job)
        self._publish()
        return VALIDATION.read(self.intermediate(f"validation/{name}/evaluation"))

    def report_arguments(self):
        """Those of the report's stage after `run_stages`, which here writes straight to results."""
        self._perform(self._jobs["weigh_genes"])
        report = self._jobs["report"]

        def located(value):
            if isinstance(value, list):
                return [*map(located, value)]
            return str(self.folder / value) if isinstance(value, str) else value

        values = {name: located(value) for name, value in report.values.items()}
        return report._replace(values=values | {"published": self.results}).arguments()

    def intermediate(self, name):
        """A stored file. The names of the cohort and its clinical table end in a digest."""
        if name in ("cohort", "clinical"):
            return self.folder / self._jobs["load"].values[name]
        return self.results / f"intermediate/{name}.parquet"

    def model(self, method):
        return self.results / f"models/{method}.parquet"

    def table(self, name, **options):
        """A published TSV file as a data frame."""
        return pd.read_csv(self.results / f"tables/{name}.tsv", sep="\t", **options)

    @property
    def cohort(self):
        """As `run_stages` stored it."""
        return read_cohort(self.intermediate("cohort"))

    @property
    def verdict(self):
        """From the stored evaluation, and every validation that has run."""
        stored = sorted(self.results.glob("intermediate/validation/*/evaluation.parquet"))
        return conclude(self.evaluation, [VALIDATION.read(path) for path in stored])

    @property
    def evaluation(self):
        return EVALUATION.read(self.intermediate("evaluation"))

    @property
    def predictions(self):
        return pd.read_parquet(self.results / "tables/predictions.parquet")

    def start(self, *options, command="run", **popen):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*FARMPIPE, command, self.folder, *options], **pipes, **popen)

    def attempt(self, *options, command="run", **popen):
        """The finished command, started as a user starts it, which takes seconds."""
        process = self.start(*options, command=command, **popen)
        output = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, *output)

    def snakemake(self, *options, snakefile=ROOT / "workflow/Snakefile", warm=True):
        """The exit status and the output of plain Snakemake, which starts at once."""
        arguments = ["--cores", "1", "--snakefile", snakefile, *options]
        return forks.snakemake(self.folder, arguments, warm)

    def run(self, *options, **keys):
        """The jobs that plain Snakemake ran."""
        status, printed = self.snakemake(*options, **keys)
        assert status == 0, printed
        return jobs_in(printed)

    def messages(self):
        return "".join(log.read_text() for log in sorted(self.folder.glob(".snakemake/log/*")))

    def planned(self, *options, snakefile=ROOT / "workflow/Snakefile"):
        """The jobs that would run."""
        return jobs_in(forks.dry_run(self.folder, ["--snakefile", str(snakefile), *options]))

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
        if found := condition():
            return found
        assert process is None or process.poll() is None, process.communicate()
        time.sleep(0.01)
    raise TimeoutError
