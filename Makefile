PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: install demo test test-fast golden lint docs lock

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(PIP_OPTIONS) --constraint requirements.lock --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/cgassets run demo

# More workers than a small machine has cores, since several tests wait on a daemon's clock.
test: install
	$(BIN)/python -m compileall -q cgassets
	$(BIN)/pytest --quiet --numprocesses 3 --dist worksteal

test-fast: install
	$(BIN)/pytest --quiet --numprocesses 2 -m "not (browser or daemon or slurm or kill or slow)"

golden: install
	CGASSETS_RECORD_GOLDEN=1 $(BIN)/pytest --quiet cgassets_tests/pipeline/test_golden.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: install
	$(BIN)/python -m docs.generate

# Pin what .venv holds. Local suffixes such as +cpu go, so that any build of a version fits.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' > requirements.lock
