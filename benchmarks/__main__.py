"""Print the tables of README.md, and fail if our answers differ from glmnet's."""

import argparse
import os
import sys
from pathlib import Path

PARTS = ["glmnet", "defaults", "commands", "pooling", "loading", "prediction", "draws", "python"]
PARTS += ["outcomes"]
OF_COHORTS = ["accuracy", "classes", "cutoffs"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("studies", nargs="*", type=Path, help="real cohorts; default: the example")
    parser.add_argument("--only", nargs="+", choices=PARTS + OF_COHORTS, default=PARTS + OF_COHORTS)
    parser.add_argument("--cohorts", type=Path, help="a folder with a subfolder for each cohort")
    parser.add_argument("--suite", type=Path, help="their outcomes, sets and families, in YAML")
    arguments = parser.parse_args()
    if not arguments.cohorts and (arguments.suite or set(arguments.only) <= set(OF_COHORTS)):
        parser.error("accuracy, classes and cutoffs need --cohorts")
    # NumPy and R read these as they start.
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    if timed := [part for part in arguments.only if part in PARTS]:
        _run_studies(arguments.studies, timed)
    if arguments.cohorts:
        _run_cohorts(arguments.cohorts, arguments.suite, arguments.only)


def _run_cohorts(folder: Path, suite: Path | None, only: list[str]) -> None:
    from benchmarks.accuracy import accuracy
    from benchmarks.classes import several_classes
    from benchmarks.cohort_folder import CohortFolder
    from benchmarks.cutoffs import cutoffs
    from farmpipe.core.errors import InputError

    try:
        for part, run in zip(OF_COHORTS, (accuracy, several_classes, cutoffs), strict=True):
            if part in only:
                run(CohortFolder(folder, suite))
    except InputError as error:
        sys.exit(str(error))


def _run_studies(paths: list[Path], only: list[str]) -> None:
    from benchmarks import (
        cohorts,
        commands,
        draws,
        loading,
        notebook,
        pooling,
        prediction,
        screens,
        solver,
    )

    folders = {study.resolve().name: study.resolve() for study in paths}
    cohort_folders = folders or {"leukemia example": Path(__file__).parents[1]}
    studies = {}
    if {"glmnet", "defaults", "prediction"} & set(only):  # The others take pooled studies too.
        studies = {name: cohorts.of_study(folder) for name, folder in cohort_folders.items()}
    unit = solver.measure_unit()
    print(f"The unit is {unit.seconds:.2f} s with glmnet {unit.version}; {os.cpu_count()} cores.")
    parts = {
        "glmnet": lambda: solver.same_work(studies),
        "defaults": lambda: solver.defaults(unit.seconds, studies),
        "commands": lambda: commands.whole_commands(unit.seconds, folders),
        "pooling": pooling.several_cohorts,
        "loading": loading.reading,
        "prediction": lambda: prediction.held_out(studies),
        "draws": draws.fresh_draws,
        "python": notebook.from_python,
        "outcomes": lambda: screens.many_outcomes(unit.seconds),
    }
    for part in only:
        parts[part]()
    if solver.disagreements:
        sys.exit(f"The answers differ from glmnet's for: {'; '.join(solver.disagreements)}")


if __name__ == "__main__":
    main()
