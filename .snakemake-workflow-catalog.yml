usage:
  mandatory-flags:
    desc: >-
      Install the farmpipe package into the environment that holds Snakemake first, with
      `pip install .` in a clone of this repository. The Snakefile imports it to plan its jobs.
    flags: --rerun-incomplete
  software-stack-deployment:
    # The rules' conda environment holds the libraries, and cannot install farmpipe itself.
    conda: false
    apptainer: false
    apptainer+conda: false
  report: false
