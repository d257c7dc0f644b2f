"""Remove the results that the config no longer asks for."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.stages.tidy import tidy

    tidy(current=snakemake.input.current, contents=snakemake.output.contents)
