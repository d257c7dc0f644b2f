"""Moving a frozen model to another platform, as `farmpipe calibrate` does."""
