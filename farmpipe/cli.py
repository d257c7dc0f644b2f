"""The `farmpipe` command. Each subcommand imports its work only when it is called."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import farmpipe
from farmpipe.core.choices import Axis, Patients, Scale, Standardize, TimeUnit
from farmpipe.core.errors import InputError

app = typer.Typer(
    help=farmpipe.__doc__,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Example = Literal["leukemia", "simulated", "cohorts", "neuroblastoma"]

ModelArgument = Annotated[Path, typer.Argument(help="A file in results/models.")]
ScaleOption = Annotated[
    Scale | None, typer.Option(help="What the values are, if not as in training.")
]
AnnotationOption = Annotated[
    Path | None, typer.Option(help="A table of probes and their gene symbols.")
]
QuantityOption = Annotated[
    str | None, typer.Option(help="Which values, of several kinds: a column, assay or layer.")
]
GenesInOption = Annotated[
    Axis | None, typer.Option(help="Where the genes are, if ids cannot tell.")
]
_FILE_OPTIONS = 'A file may have options, as in a config: "{path: s.xlsx, sheet: Clinical}".'


def _show_version(asked: bool) -> None:
    if asked:
        print(f"farmpipe {farmpipe.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def init(
    study: Annotated[Path, typer.Argument(help="The folder for the new study.")],
    example: Annotated[
        Example | None, typer.Option(help="Start from an example. The default is leukemia.")
    ] = None,
    expression: Annotated[
        Path | None, typer.Option(help="Your matrix, or a folder or pattern of samples' files.")
    ] = None,
    samples: Annotated[
        list[Path] | None, typer.Option(help="Your sample table. Repeat it for several.")
    ] = None,
) -> None:
    """Write a study with a commented config. Nothing is overwritten."""
    from farmpipe.commands.init import init

    init(study, example, expression, samples or [])


@app.command()
def check(study: Annotated[Path, typer.Argument(help="The study's folder.")] = Path()) -> None:
    """Read the config and the data, and show what was understood and who was excluded."""
    from farmpipe.commands.check import check

    check(study)


@app.command(context_settings={"ignore_unknown_options": True})
def run(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[STUDY] [SNAKEMAKE OPTIONS]",
            help="The study's folder, then any of Snakemake's options, such as -n or --cores 4.",
        ),
    ] = None,
    slurm: Annotated[bool, typer.Option("--slurm", help="Submit the jobs to SLURM.")] = False,
) -> None:
    """Compute whatever is not up to date, and write the report."""
    from farmpipe.commands.run import run

    options = list(arguments or [])
    study = Path(options.pop(0) if options and not options[0].startswith("-") else ".")
    run(study, options, slurm)


@app.command(epilog=_FILE_OPTIONS)
def predict(
    model: ModelArgument,
    expression: Annotated[
        list[Path], typer.Argument(help="The new samples' matrix, or their folder or files.")
    ],
    samples: Annotated[
        list[Path] | None, typer.Option(help="A table of their covariates. Repeat it for several.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write here and not to the terminal.")
    ] = None,
    standardize: Annotated[
        Standardize,
        typer.Option(help="'cohort' rescales each gene to its training mean and SD."),
    ] = "training",
    scale: ScaleOption = None,
    annotation: AnnotationOption = None,
    quantity: QuantityOption = None,
    genes_in: GenesInOption = None,
    keep_samples: Annotated[
        list[str] | None,
        typer.Option(help="A sample to score although it looks failed, or 'all'. Repeat it."),
    ] = None,
) -> None:
    """Score new samples with a frozen model."""
    from farmpipe.commands.arguments import named_matrix
    from farmpipe.commands.predict import predict

    matrix = named_matrix(expression, quantity, genes_in)
    predict(
        model, matrix, samples or [], output, standardize, scale, annotation, keep_samples or []
    )


@app.command(epilog=_FILE_OPTIONS)
def calibrate(
    model: ModelArgument,
    expression: Annotated[list[Path], typer.Argument(help="Samples measured on the new platform.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The new model's file.")],
    scores: Annotated[
        Path | None, typer.Option(help="Their scores on the old platform, from `predict`.")
    ] = None,
    samples: Annotated[
        list[Path] | None,
        typer.Option(help="A table of their outcomes and covariates. Repeat it for several."),
    ] = None,
    prevalence: Annotated[
        str | None,
        typer.Option(
            help="The share of positives or events where it will be used, that of each class as in "
            "A=0.2,B=0.3,C=0.5, or 'sample'."
        ),
    ] = None,
    scale: ScaleOption = None,
    annotation: AnnotationOption = None,
    quantity: QuantityOption = None,
    genes_in: GenesInOption = None,
    outcome: Annotated[str | None, typer.Option(help="Its column, if not as in training.")] = None,
    positive: Annotated[list[str] | None, typer.Option(help="The positive class or event.")] = None,
    negative: Annotated[list[str] | None, typer.Option(help="The other class.")] = None,
    classes: Annotated[
        str | None, typer.Option(help='The labels of several classes, in order: "[A, B, [C, D]]".')
    ] = None,
    missing: Annotated[list[str] | None, typer.Option(help="A code for unknown.")] = None,
    time: Annotated[
        str | None,
        typer.Option(help='The follow-up: a column, "[FIRST, SECOND]" or "{from: A, to: B}".'),
    ] = None,
    unit: Annotated[TimeUnit | None, typer.Option(help="The unit of the follow-up.")] = None,
    patients: Annotated[
        Patients | None,
        typer.Option(
            help="Whether the samples with outcomes trained the model. Default: inferred."
        ),
    ] = None,
) -> None:
    """Freeze a model for another platform, from samples with old scores or with outcomes."""
    from farmpipe.commands.arguments import named_matrix
    from farmpipe.commands.calibrate import calibrate

    keys = {
        "column": outcome,
        "positive": positive,
        "negative": negative,
        "classes": classes,
        "missing": missing,
        "time": time,
        "unit": unit,
    }
    coding = {key: value for key, value in keys.items() if value}
    matrix = named_matrix(expression, quantity, genes_in)
    tables = samples or []
    calibrate(
        model, matrix, output, scores, tables, prevalence, scale, annotation, coding, patients
    )


@app.command()
def export(
    model: ModelArgument,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="A workbook (.xlsx), an R file (.R) or a table (.tsv)."
        ),
    ],
    scale: ScaleOption = None,
) -> None:
    """Write a model for use without farmpipe."""
    from farmpipe.commands.export import export

    export(model, output, scale)


def main() -> None:
    # Users' names for files and samples must not stop a command where the terminal lacks a letter.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="farmpipe")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: there is not enough memory for these data.")
