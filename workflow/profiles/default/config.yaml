rerun-incomplete: true
# Code is tracked by its hash in params. Snakemake would go by timestamps, which an install changes.
rerun-triggers: [mtime, params, input]
scheduler: greedy
