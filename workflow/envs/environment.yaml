# All that farmpipe needs. Add the package itself with `pip install .` in the checkout.
name: farmpipe
channels:
  - conda-forge
dependencies:
  - python=3.12
  - jinja2=3.1.6
  - matplotlib-base=3.11.2
  - numba>=0.64,<1
  - numpy=2.5.4
  - openpyxl=3.1.5
  - pandas>=3,<4
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - pyyaml=6.0.3
  - rich=15.0.0
  - scikit-learn=1.9.1
  - scipy=1.18.1
  - typer=0.27.3
  - pip
  # conda-forge lacks these, or these versions.
  - pip:
      - charset-normalizer==3.5.3
      - python-calamine==0.12.0
      - snakemake==9.27.2
      - snakemake-executor-plugin-slurm==2.8.0
