"""The samples that files are named for."""

import re
from collections.abc import Sequence
from os.path import normpath
from pathlib import Path, PurePath

_ENDING = re.compile(
    r"(?:(?:^|[._-])(?:gz|bz2|xz|zip|txt|tsv|csv|tab|xlsx?|parquet|sf|out|results|rcc|bam|sam|cram"
    r"|counts?|genes?|isoforms|quant|abund|abundance|htseq|featurecounts|rna_seq|augmented|star"
    r"|fpkm|fpkm[_-]tracking|tpm|sorted|sortedbycoord|accepted_hits|mirnas\.quantification)"
    r"|[._-]?(?:readspergene|aligned))+$",
    re.IGNORECASE,
)
"""What the tools and the formats add to a sample's name."""


def sample_names(paths: Sequence[PurePath]) -> list[str]:
    """Name each file's sample: by the file without its endings, or else by its own folder."""
    stems = [_ENDING.sub("", path.name) for path in paths]
    if all(stems) and (len(paths) == 1 or len(set(stems)) > 1):
        return stems
    whole = [Path(normpath(path.absolute())) if isinstance(path, Path) else path for path in paths]
    for level in range(2, min(len(path.parts) for path in whole) + 1):
        folders = [path.parts[-level] for path in whole]
        if len(paths) == 1 or len(set(folders)) > 1:
            return folders
    return [stem or path.name for stem, path in zip(stems, paths, strict=True)]
