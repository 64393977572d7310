# Needs Python 3.11 or later, and nothing else. Paths are relative, so this folder's name may hold spaces.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: install lab-up lab-down test lint test-java test-quick test-stack lock connectors

install: .venv/installed

.venv/installed: pyproject.toml stacks/locks/python-lab.txt
	@$(PYTHON) tools/install.py lab >&2

.venv/installed-test: pyproject.toml stacks/locks/python-test.txt
	@$(PYTHON) tools/install.py test >&2

lab-up: install
	@$(BIN)/lab up $(ARGS)

lab-down: install
	@$(BIN)/lab down $(ARGS)

test: lint test-java test-quick test-stack

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-java: .venv/installed-test
	$(BIN)/python -m tools.mvn --quiet --file connectors/pom.xml verify

test-quick: .venv/installed-test
	$(BIN)/pytest -m "not (engines or stack or compose or marquez or browser)" $(ARGS)

test-stack: .venv/installed-test
	$(BIN)/pytest -m "engines or stack or compose or marquez or browser" --durations=10 $(ARGS)

connectors: install
	$(BIN)/python -m tools.mvn --file connectors/pom.xml -DskipTests package

lock: install
	$(BIN)/python -m tools.lock
