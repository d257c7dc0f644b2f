"""Statistical methods. They see arrays, and know nothing of files, pandas or Snakemake."""
