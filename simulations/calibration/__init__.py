"""Error rates of the verdict, the intervals and the p-values. See docs/calibration.md."""
