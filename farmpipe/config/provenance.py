"""What the report records about how its results were made."""

from typing import Any

import yaml

from farmpipe.config.root import Config
from farmpipe.config.section import Section


class Provenance(Section):
    config: Config
    versions: dict[str, str]
    digests: dict[str, str]
    """The SHA-256 of each input file."""
    code: str
    """A digest of all the code that the jobs ran."""

    def requirements(self) -> str:
        """Return the libraries' versions as pip takes them.

        farmpipe is named in a comment, since a package index may have another project of its name.
        """
        libraries = dict(self.versions)
        python, farmpipe = libraries.pop("python"), libraries.pop("farmpipe")
        lines = [
            f"# These results are from farmpipe=={farmpipe} (code {self.code}) on Python {python}.",
            "# In a clone of that version: pip install --requirement requirements.txt .",
            *(f"{name}=={version}" for name, version in sorted(libraries.items())),
        ]
        return "\n".join(lines) + "\n"


def config_text(values: dict[str, Any]) -> str:
    """Return a config as `config/config.yaml` takes it."""
    heading = "# The whole config that made these results. Paths start at the study's folder.\n"
    return heading + yaml.safe_dump(values, sort_keys=False, allow_unicode=True)
