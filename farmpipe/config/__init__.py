"""The typed study configuration: its keys, defaults and help text."""

CONFIG_FILE = "config/config.yaml"
"""Where a study keeps it."""
