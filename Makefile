# Needs Python 3.11 or later, and nothing else. Paths are relative, so this folder's name may hold spaces.
PYTHON ?= python3
BIN := .venv/bin
SLOW := engines or stack or compose or marquez or browser
# Of the extended tests, those whose turn this commit is.
EXTENDED = turn
CHOSEN = (not extended or $(EXTENDED))

.PHONY: install lab-up lab-down notebooks
.PHONY: test lint test-quick test-demo test-stack test-compose test-all
.PHONY: bench idle recovery fresh-starts scoreboard connectors lock class-lists recording

install: .venv/installed

.venv/installed: pyproject.toml stacks/locks/python-lab.txt
	@$(PYTHON) tools/install.py lab >&2

.venv/installed-test: pyproject.toml stacks/locks/python-test.txt
	@$(PYTHON) tools/install.py test >&2

lab-up: install
	@$(BIN)/lab up $(ARGS)

lab-down: install
	@$(BIN)/lab down $(ARGS)

notebooks: .venv/installed-test
	$(BIN)/jupyter lab --ip=127.0.0.1 --allow-root notebooks

test: lint test-quick test-demo

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-quick: .venv/installed-test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile -m "not ($(SLOW) or extended)" $(ARGS)

test-demo: .venv/installed-test
	$(BIN)/pytest -q -m "demo or browser" --durations=10 $(ARGS)

test-stack: .venv/installed-test
	$(BIN)/pytest -q -m "($(SLOW)) and not (demo or browser or compose) and $(CHOSEN)" --durations=25 $(ARGS)

# IN_ENGINE is a command that runs another where the Docker engine's published ports are.
test-compose: .venv/installed-test
	$(IN_ENGINE) $(BIN)/pytest -q -m "compose and $(CHOSEN)" --durations=5 $(ARGS)

test-all: EXTENDED = extended
test-all: test test-stack test-compose

bench: install
	@$(BIN)/python -m benchmarks.speed $(ARGS)

idle: install
	@$(BIN)/python -m benchmarks.idle $(ARGS)

recovery: install
	@$(BIN)/python -m benchmarks.recovery $(ARGS)

fresh-starts: install
	@$(BIN)/python -m benchmarks.fresh_starts $(ARGS)

scoreboard: install
	@$(BIN)/python -m benchmarks.scoreboard $(ARGS)

connectors: install
	$(BIN)/python -m tools.mvn --file connectors/pom.xml -DskipTests package

lock: install
	$(BIN)/python -m tools.lock

class-lists: install
	$(BIN)/python -m tools.class_lists

# A lab of its own, so that the recording holds one clean run and nothing else. OF is jobs or templates/cdc.
OF = jobs
recording: install
	folder=$$(mktemp -d) && export LAB_HOME="$$folder/home" && \
	trap '$(BIN)/lab down --purge; rmdir "$$folder"' EXIT && trap 'exit 130' INT TERM && \
	$(BIN)/lab up --file $(OF)/lab.yaml --lineage journal $(ARGS) && $(BIN)/lab record $(OF)/recording.json
