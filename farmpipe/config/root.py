"""The whole configuration of a study."""

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.config.inputs import InputSettings


class Config(AnalysisSettings, InputSettings):
    """Everything in `config/config.yaml`."""
