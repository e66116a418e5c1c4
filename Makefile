PYTHON ?= python3
NEWEST_PYTHON ?= python3.14
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# Lean's build tool: yours if you have one, else one that `make lean` installs.
LAKE ?= $(or $(shell command -v lake),$(CURDIR)/.envs/lean/bin/lake)
LEAN_VERSION := $(lastword $(subst :v, ,$(file <lean-toolchain)))

# Each tests/libraries/NAME.txt pins libraries that need an environment of their own.
LIBRARY_TESTS := $(patsubst tests/libraries/%.txt,test-library-%,$(wildcard tests/libraries/*.txt))

.PHONY: verify test test-libraries test-oldest test-newest lint lean mutants vectors conform-typescript audit-examples

verify: $(VENV)/.core
	$(BIN)/dpspec verify

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2

# The tests that `test` skips for want of an optional library.
test-libraries:
	$(PYTHON) -m venv .envs/$@
	.envs/$@/bin/python $(INSTALL) torch==2.13.0
	.envs/$@/bin/python $(INSTALL) --editable '.[test]' --requirement tests/libraries.txt
	# It asks for older releases of attrs and typing-extensions than ours, and works without them.
	.envs/$@/bin/python $(INSTALL) --no-deps dp-accounting==0.7.0
	.envs/$@/bin/python -c 'import diffprivlib, dp_accounting, opacus, polars, sklearn'
	.envs/$@/bin/pytest --numprocesses 2 $$(grep -rlE --include='*.py' --exclude-dir=libraries \
		'importorskip\("(diffprivlib|dp_accounting|opacus|polars|sklearn|torch)' tests)
	$(if $(LIBRARY_TESTS),$(MAKE) --jobs 2 --output-sync $(LIBRARY_TESTS))

# Without constraints.txt, which clashes with these libraries' own requirements.
test-library-%: tests/libraries/%.txt
	$(PYTHON) -m venv .envs/$*
	.envs/$*/bin/python -m pip install --quiet --disable-pip-version-check --no-compile \
		--editable . --requirement $< $$(grep -E '^(pytest|hypothesis)==' constraints.txt)
	FAIL_ON_SKIP=1 .envs/$*/bin/pytest tests/libraries/test_$**.py

test-oldest:
	$(call test-apart,$(PYTHON),--constraint constraints-oldest.txt)

test-newest:
	$(call test-apart,$(NEWEST_PYTHON),)

define test-apart
	$(1) -m venv --clear .envs/$@
	.envs/$@/bin/python -m pip install --quiet $(2) --editable '.[test]'
	.envs/$@/bin/pytest --numprocesses 2
endef

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict spec impl proofs_checks tools
	$(BIN)/lint-imports

lean: $(VENV)/.core $(LAKE)
	PATH="$(dir $(LAKE)):$$PATH" $(BIN)/python -m tools.lean

$(CURDIR)/.envs/lean/bin/lake: lean-toolchain
	@command -v micromamba >/dev/null || { \
		echo "Lean $(LEAN_VERSION) is needed. Install it with elan, or install micromamba." >&2; exit 2; }
	micromamba create --quiet --yes --prefix $(CURDIR)/.envs/lean --channel conda-forge lean4=$(LEAN_VERSION)
	touch $@

# Plants faults in a copy of the source, one at a time, and shows the claim or test that catches each.
mutants: $(VENV)/.dev
	$(BIN)/python -m benchmarks.mutants $(ARGS)

vectors: $(VENV)/.core
	$(BIN)/python -m tools.vectors.generate

conform-typescript: $(VENV)/.core
	cd impl/typescript && npm install --no-package-lock --no-audit --no-fund && npm run build
	$(BIN)/dpspec conform --require-all --spec 2 -- node impl/typescript/dist/serve.js

# Exits 1, since one of the two libraries has a fault.
audit-examples:
	$(PYTHON) -m venv .envs/examples
	.envs/examples/bin/python -m pip install --quiet . --requirement examples/libraries/requirements.txt
	.envs/examples/bin/dpspec audit examples/libraries/audits.toml

bench-lean: $(LAKE)
bench-lean: export PATH := $(dir $(LAKE)):$(PATH)

# bench-NAME runs the package benchmarks/NAME, with ARGS as its arguments.
bench-%: $(VENV)/.dev
	$(BIN)/python -m benchmarks.$* $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(INSTALL) --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(INSTALL) --editable '.[dev]'
	touch $@ $(VENV)/.core
