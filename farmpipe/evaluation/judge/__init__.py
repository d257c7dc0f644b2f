"""What held-out scores of any origin show: gains, hurdles and comparisons."""
