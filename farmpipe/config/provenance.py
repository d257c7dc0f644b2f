"""What the report records about how its results were made."""

from farmpipe.config.root import Config
from farmpipe.config.section import Section


class Provenance(Section):
    config: Config
    versions: dict[str, str]
    digests: dict[str, str]
    """The SHA-256 of each input file."""
    code: str
    """A digest of all the code that the jobs ran."""
