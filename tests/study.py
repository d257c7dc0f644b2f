"""The one builder of studies for tests: a folder, and ways to load it, run it and see what ran."""

import re
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from farmpipe.cohorts.loading import load_cohort
from farmpipe.cohorts.validation import load_validation_cohort
from farmpipe.config.gene_sets import GeneSetSettings
from farmpipe.config.inputs import InputSettings
from farmpipe.config.provenance import Provenance
from farmpipe.config.reading import read_config, validate_config
from farmpipe.evaluation.claims.verdict import conclude
from farmpipe.methods.compared.rows import comparator
from farmpipe.methods.references import RandomGenes, references
from farmpipe.methods.registry import selector
from farmpipe.stages.aggregate import aggregate
from farmpipe.stages.associate import associate
from farmpipe.stages.choose_cutoffs import choose_cutoffs
from farmpipe.stages.estimate_factors import estimate_cohort_factors
from farmpipe.stages.evaluate_splits import evaluate_splits
from farmpipe.stages.fit import fit
from farmpipe.stages.leave_out import leave_out
from farmpipe.stages.load import load
from farmpipe.stages.load_annotation import load_annotation
from farmpipe.stages.load_gene_lists import load_gene_lists
from farmpipe.stages.load_member import load_member
from farmpipe.stages.load_validation import load_validation
from farmpipe.stages.match_compared import match_compared
from farmpipe.stages.pool import pool
from farmpipe.stages.random_genes import random_genes
from farmpipe.stages.refit_compared import refit_compared
from farmpipe.stages.relate_gene_sets import relate_gene_sets
from farmpipe.stages.standardize import standardize_cohort
from farmpipe.stages.validate import validate
from farmpipe.stages.weigh_genes import weigh_genes
from farmpipe.storage.cohorts import read_cohort, write_cohort
from farmpipe.storage.gene_lists import read_gene_lists
from farmpipe.storage.tables import EVALUATION, VALIDATION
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
"""A tiny study that uses every rule."""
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

    @classmethod
    def new(cls, folder, config=CONFIG):
        """A study with all the files that `CONFIG` names."""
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

    def copy(self, folder):
        return Study(shutil.copytree(self.folder, folder, symlinks=True))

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
        with chdir(self.folder):
            self._load(read_config())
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
        return load_validation_cohort(settings, self.load(**keys), self.folder)

    def run_stages(self, cohort=None, batches=1):
        """Run every stage before the report, in this process. A cohort stands in for the files."""
        config, stored = read_config(self.folder), self.intermediate("cohort")
        with chdir(self.folder):
            if cohort is None:
                self._load(config)
            else:
                write_cohort(stored, cohort)
            annotation = self.intermediate("annotation")
            load_annotation(
                cohort=stored, annotation=annotation, settings=config.annotation_settings()
            )
            if "panel" in config.methods:
                load_gene_lists(
                    cohort=stored, annotation=annotation, lists=self._lists, settings=config.panel
                )
            for entry in config.compare:
                lists = self._signature(entry)
                match_compared(cohort=stored, annotation=annotation, lists=lists, entry=entry)
            self._fit(config)
            self._evaluate(config, batches)
            for entry in config.validation:
                load_validation(
                    training=stored,
                    annotation=annotation,
                    cohort=self.intermediate(f"validation/{entry.name}/cohort"),
                    settings=config.validation_settings(entry.name),
                )
                self.run_validation(entry.name, entry.standardize)
        return self

    @property
    def _lists(self):
        has_lists = "panel" in read_config(self.folder).methods
        return self.results / "intermediate/gene_lists.json" if has_lists else None

    def _load(self, config):
        outputs = {name: self.intermediate(name) for name in ("cohort", "clinical")}
        if not config.cohort_names:
            load(**outputs, settings=config.cohort_settings())
            return
        cohorts = [self.intermediate(f"members/{name}/cohort") for name in config.cohort_names]
        tables = [path.with_stem("clinical") for path in cohorts]
        for name, cohort, table in zip(config.cohort_names, cohorts, tables, strict=True):
            load_member(cohort=cohort, clinical=table, settings=config.member_settings(name))
        pool(cohorts=cohorts, tables=tables, **outputs, settings=config.pool_settings())

    def _fit(self, config):
        cohort, factors = self.intermediate("cohort"), self.intermediate("factors")
        plain = adjusted = self.intermediate("standardized/plain")
        standardize_cohort(cohort=cohort, standardized=plain, robust=False)
        if config.factors.robust:
            adjusted = self.intermediate("standardized/robust")
            standardize_cohort(cohort=cohort, standardized=adjusted, robust=True)
        estimate_cohort_factors(standardized=adjusted, factors=factors, settings=config.factors)
        associate(
            cohort=cohort,
            annotation=self.intermediate("annotation"),
            standardized=adjusted,
            factors=factors,
            table=self.results / "tables/association.tsv",
            association=self.intermediate("association"),
        )
        for method in self.methods:
            fit(
                cohort=cohort,
                standardized=adjusted if method.factors else plain,
                factors=factors,
                methods=[method],
                models=[self.model(method.name)] if method.is_frozen else [],
                fits=[self.intermediate(f"fits/{method.name}")],
                cutoff_seed=config.cutoff_seed,
                lists=self._lists,
            )
        if config.gene_sets:
            relate_gene_sets(
                cohort=cohort,
                annotation=self.intermediate("annotation"),
                standardized=adjusted,
                factors=factors,
                model=self.model(config.dense_method),
                table=self.results / "tables/gene_sets.tsv",
                gene_sets=self.intermediate("gene_sets"),
                settings=GeneSetSettings(file=config.gene_sets),
            )
        if config.decision:
            models = [self.model(method.name) for method in self.frozen]
            fits = [self.intermediate(f"fits/{method.name}") for method in self.frozen]
            choose_cutoffs(
                cohort=cohort, fitted=models, fits=fits, models=models, decision=config.decision
            )

    def _evaluate(self, config, batches):
        names = ["signature", "panel", "substitutes"]
        held_out = {"batches": [], "left_out": [], "random": None, "predictions": None}
        if config.evaluation.splits:
            held_out = self._hold_out(config, batches)
            names += ["summary", "differences", "by_size", "effects"]
            names += ["compare"] if config.compare else []
            names += self._of_classes
            names += ["by_cohort", "across_cohorts"] if self.cohort.cohort_names else []
        aggregate(
            **held_out,
            cohort=self.intermediate("cohort"),
            panel_fit=self.intermediate("fits/panel") if "panel" in config.methods else None,
            compared=[self.intermediate(f"fits/{method.name}") for method in self.compared],
            models=[self.model(method.name) for method in self.frozen],
            annotation=self.intermediate("annotation"),
            annotated=[self.results / f"models/{method.name}.parquet" for method in self.frozen],
            spreadsheets={name: self.results / f"tables/{name}.tsv" for name in names},
            evaluation=self.intermediate("evaluation"),
            methods=self.methods,
            primary=config.primary_method,
            splitting=config.splitting,
            settings=config.evaluation,
        )

    def _hold_out(self, config, batches):
        """Run the jobs of the evaluation, and return what `aggregate` takes from them."""
        cohort, methods = self.intermediate("cohort"), self.methods
        bounds = np.linspace(0, config.evaluation.splits, batches + 1).astype(int).tolist()
        paths = {self.intermediate(f"splits/{a}-{b}"): range(a, b) for a, b in pairwise(bounds)}
        for path, indices in paths.items():
            evaluate_splits(
                cohort=cohort,
                batch=path,
                methods=methods,
                indices=indices,
                settings=config.splitting,
                cutoff_seed=config.cutoff_seed,
                lists=self._lists,
            )
        random_genes(
            cohort=cohort,
            scores=self.intermediate("random_genes"),
            row=self.random_genes,
            splits=config.evaluation.splits,
            settings=config.splitting,
        )
        left_out = []
        if self.cohort.cohort_names:
            left_out = [self.intermediate("left_out")]
            leave_out(cohort=cohort, predictions=left_out[0], methods=methods, lists=self._lists)
        return {
            "batches": list(reversed(paths)),  # Their order must not matter.
            "left_out": left_out,
            "random": self.intermediate("random_genes"),
            "predictions": self.results / "tables/predictions.parquet",
        }

    @property
    def _of_classes(self):
        has_classes = read_config(self.folder).outcome.type == "multiclass"
        return ["by_class", "confusion"] if has_classes else []

    def run_validation(self, name, standardize="training", cohort=None):
        """Apply the models to a validation cohort. A cohort stands in for the loaded one."""
        stored, methods = self.intermediate(f"validation/{name}/cohort"), self.methods
        evaluation = self.intermediate(f"validation/{name}/evaluation")
        if cohort is not None:
            write_cohort(stored, cohort)
        refitted = [stored.parent / f"refitted/{each.name}.parquet" for each in self.compared]
        for method, path in zip(self.compared, refitted, strict=True):
            refit_compared(
                cohort=self.intermediate("cohort"),
                validation=stored,
                predictions=path,
                method=method,
                standardize=standardize,
            )
        tables = ["summary", "predictions", *self._of_classes]
        tables += ["compare"] if refitted else []
        validate(
            refitted=refitted,
            cohort=self.intermediate("cohort"),
            validation=stored,
            factors=self.intermediate("factors"),
            models=[self.model(method.name) for method in self.frozen],
            spreadsheets={
                each: self.results / f"tables/validation/{name}/{each}.tsv" for each in tables
            },
            evaluation=evaluation,
            name=name,
            methods=methods,
            random=self.random_genes,
            primary=read_config(self.folder).primary_method,
            standardize=standardize,
            seed=read_config(self.folder).seed,
        )
        return VALIDATION.read(evaluation)

    def report_arguments(self):
        """Those of the report's stage, after `run_stages`, with a made-up provenance.

        Only the report reads the evidence, so the genes are weighed here.
        """
        config = read_config(self.folder)
        scaling = "robust" if config.factors.robust else "plain"
        weigh_genes(
            cohort=self.intermediate("cohort"),
            standardized=self.intermediate(f"standardized/{scaling}"),
            factors=self.intermediate("factors"),
            evidence=self.intermediate("evidence"),
            seed=config.seed,
        )
        names = ("cohort", "clinical", "annotation", "factors", "association", "evaluation")
        validations = [f"validation/{entry.name}/evaluation" for entry in config.validation]
        return {name: self.intermediate(name) for name in names} | {
            "fits": [self.intermediate(f"fits/{method.name}") for method in self.methods],
            "validations": [self.intermediate(name) for name in validations],
            "gene_sets": self.intermediate("gene_sets") if config.gene_sets else None,
            "evidence": self.intermediate("evidence"),
            "genes": self.results / "tables/genes.tsv",
            "assumptions": self.results / "tables/assumptions.tsv",
            "page": self.results / "report.html",
            "figures": self.results / "figures",
            "tables": self.results / "tables/report",
            "verdict": self.results / "verdict.json",
            "provenance": Provenance(
                config=config,
                versions={"farmpipe": "1.2.3"},
                digests={"expression.tsv": "ab" * 32},
                code="c0de",
            ),
        }

    def intermediate(self, name):
        return self.results / f"intermediate/{name}.parquet"

    def model(self, method):
        return self.intermediate(f"models/{method}")

    def table(self, name, **options):
        """A published TSV file as a data frame."""
        return pd.read_csv(self.results / f"tables/{name}.tsv", sep="\t", **options)

    @property
    def cohort(self):
        """As `run_stages` stored it."""
        return read_cohort(self.intermediate("cohort"))

    @property
    def methods(self):
        """With the reference rows of the stored cohort, which need not be the config's."""
        config, data = read_config(self.folder), self.cohort.data
        selectors = [selector(name, config) for name in config.methods]
        selectors += self.compared
        return selectors + references(config, len(data.covariates) > 0)

    @property
    def compared(self):
        config = read_config(self.folder)
        return [
            comparator(entry, config.seed).with_lists(read_gene_lists(self._signature(entry)))
            for entry in config.compare
        ]

    def _signature(self, entry):
        return self.results / f"intermediate/signatures/{entry.name}.json"

    @property
    def random_genes(self):
        row = RandomGenes.of(read_config(self.folder))
        return row.model_copy(update={"sets": self.random_sets})

    @property
    def frozen(self):
        return [method for method in self.methods if method.is_frozen]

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

    def attempt(self, *options, command="run", fresh=False, **popen):
        """The finished command. `fresh` starts every Python anew, as for a user, which is slow."""
        if not fresh and forks.is_usable() and set(popen) <= {"cwd"}:
            return forks.farmpipe([command, self.folder, *options], **popen)
        process = self.start(*options, command=command, **popen)
        output = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, *output)

    def run(self, *options, fresh=False):
        """The jobs that ran."""
        shutil.rmtree(self.folder / ".snakemake/log", ignore_errors=True)
        finished = self.attempt(*options, fresh=fresh)
        assert finished.returncode == 0, finished.stderr
        return jobs_in(self.messages())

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
        if condition():
            return
        assert process is None or process.poll() is None, process.communicate()
        time.sleep(0.01)
    raise TimeoutError
