PYTHON ?= python3
VENV := .venv/bin/python
INSTALL := $(VENV) -m pip install --quiet --disable-pip-version-check --constraint envs/requirements.txt $(PIP_OPTIONS)
SNAKEFILES := Snakefile workflow simulations/Snakefile

.PHONY: run test test-slurm test-wheel lint bench simulations calibration pins

run: .venv/installed
	$(VENV) -m farmpipe run

# The tests start Python a thousand times, and it may be set to keep no bytecode of its own.
test: .venv/installed-dev
	$(VENV) -m compileall -q farmpipe
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(VENV) -m pytest --numprocesses auto --dist worksteal

# Starts SLURM on this machine, as root. See docs/architecture.md.
test-slurm: .venv/installed-dev
	$(VENV) -m pytest -m slurm tests/workflow

test-wheel: .venv/installed-dev
	.ci/check-wheel

lint: .venv/installed-dev
	$(VENV) -m ruff check
	$(VENV) -m ruff format --check
	$(VENV) -m mypy
	.venv/bin/lint-imports --no-cache
	.venv/bin/snakefmt --check $(SNAKEFILES)
	$(VENV) -m snakemake --lint

# Further options go in OPTIONS. See benchmarks/README.md.
bench: .venv/installed
	$(VENV) -m benchmarks $(OPTIONS)

# Further options go in OPTIONS. See simulations/README.md.
simulations: .venv/installed
	$(VENV) -m snakemake --snakefile simulations/Snakefile --cores all $(OPTIONS)

# Further options go in OPTIONS. See simulations/calibration/README.md.
calibration: .venv/installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(VENV) -m simulations.calibration $(OPTIONS)

# Needs uv.
pins:
	uv pip compile --quiet --universal --fork-strategy fewest --python-version 3.11 --all-extras \
		--no-header --no-annotate pyproject.toml --output-file envs/requirements.txt

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("farmpipe needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml envs/requirements.txt | .venv/bin/pip
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml envs/requirements.txt | .venv/bin/pip
	$(INSTALL) --editable '.[dev,h5ad,slurm]'
	@touch $@ .venv/installed
