"""Error rates of the verdict, the intervals and the p-values. README.md has the results."""
