PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# For `make models`: the folder of the data sets, the share of the full schedule to train for, and
# the number of training processes that run side by side.
DATA := data
SCALE := 1
JOBS := 2

.PHONY: serve test test-image check setup benchmark models

serve: .venv/serve-ready
	$(BIN)/signsight serve $(ARGS)

# The tests start many processes. If PYTHONDONTWRITEBYTECODE is set, each would compile the source again.
test: setup
	$(BIN)/python -m compileall -q app training
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

test-image:
	.ci/test-image

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/dev-ready

benchmark: setup .venv-peers/ready
	$(BIN)/python -m benchmarks $(ARGS)

models: setup
	$(BIN)/signsight-train download --out $(DATA)
	$(MAKE) -f training/models.mk -j $(JOBS) TRAIN=$(BIN)/signsight-train DATA=$(DATA) SCALE=$(SCALE)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/serve-ready: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

.venv/dev-ready: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[train,dev]'
	touch $@ .venv/serve-ready

.venv-peers/ready: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	touch $@
