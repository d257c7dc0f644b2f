"""What each `farmpipe` command does."""
