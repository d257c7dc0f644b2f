usage:
  mandatory-flags:
    desc: >-
      Install the farmpipe package into the environment that holds Snakemake first, with
      `pip install .` in a clone of this repository. The Snakefile imports it to plan its jobs.
    flags: --nolock --rerun-incomplete
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: false
