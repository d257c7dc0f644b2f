# The Snakefile takes a lock of its own, which cannot outlive its run.
nolock: true
rerun-incomplete: true
# Code is tracked by its hash in params. Snakemake would go by timestamps, which an install changes.
rerun-triggers: [mtime, params, input]
scheduler: greedy
