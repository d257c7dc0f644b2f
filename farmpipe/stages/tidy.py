"""Remove the results that the config no longer asks for, and no file of the user's."""

from contextlib import suppress
from pathlib import Path


def tidy(*, current: list[str], contents: str) -> None:
    """Fits and splits stay in `intermediate/`, so a method that returns is not fitted again."""
    intermediate = Path(contents).parent
    results = intermediate.parent
    validated = [folder.name for folder in intermediate.glob("validation/*")]
    tables = [results / "tables/validation" / name for name in validated]
    ours = [
        *(results / "models" / model.name for model in intermediate.glob("models/*.parquet")),
        *(results / f"tables/{name}.tsv" for name in ("panel", "effects")),
        *(folder / f"{name}.tsv" for folder in tables for name in ("summary", "predictions")),
        *intermediate.glob("cohort-*.parquet"),
        *intermediate.glob("clinical-*.parquet"),
    ]
    for path in set(ours) - set(map(Path, current)):
        path.unlink(missing_ok=True)
    for folder in (*tables, results / "tables/validation"):
        with suppress(OSError):
            folder.rmdir()
    Path(contents).write_text("".join(f"{path}\n" for path in sorted(current)))
