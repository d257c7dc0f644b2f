"""The typed study configuration: its keys, defaults and help text."""
