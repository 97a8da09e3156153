PYTHON ?= python3
SAMPLE := examples/invented-wiki.jsonl
export SOURCE = $(SAMPLE)
# SOURCE is one file, whatever its name holds, or else several names or a pattern.
SOURCES := if [ -e "$$SOURCE" ]; then set -- "$$SOURCE"; else set -- $$SOURCE; fi;
# Keeps the invented sample out of the database that an installed Vandalwatch uses.
VANDALWATCH_DATA_DIR ?= $(CURDIR)/.data

IMAGE ?= localhost/vandalwatch:1
DOCKER ?= docker

BIN := .venv/bin
INSTALLED := .venv/installed
WITH_VENV := PATH="$(CURDIR)/$(BIN):$$PATH"

.PHONY: help setup run test test-cluster lint format stubs models bench faults image wheels lock clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

setup: $(INSTALLED) ## Build .venv, and install PostgreSQL if there is none
	@scripts/install-postgres

$(INSTALLED): pyproject.toml constraints.txt
	@scripts/make-venv "$(PYTHON)"
	@echo "Installing into .venv. The first time, this takes a few minutes."
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

run: setup ## Start the platform and feed it SOURCE, by default an invented sample
	$(if $(filter $(SAMPLE),$(SOURCE)),@echo "The sample's wiki and editors are invented. For a real file: make run SOURCE=FILE")
	@$(SOURCES) VANDALWATCH_DATA_DIR="$(VANDALWATCH_DATA_DIR)" exec $(BIN)/vandalwatch run "$$@"

test: setup ## Run the tests; those on real data need VANDALWATCH_TEST_DATA
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-cluster: $(INSTALLED) ## Test the chart and IMAGE on the cluster that KUBECONFIG names
	VANDALWATCH_TEST_IMAGE="$(IMAGE)" VANDALWATCH_TEST_STAND_IN="$(STAND_IN)" VANDALWATCH_TEST_HISTORY="$(HISTORY)" \
		$(BIN)/pytest tests/cluster/test_cluster.py --exitfirst --verbose --durations 0 --override-ini faulthandler_timeout=3600

lint: $(INSTALLED) ## Check style, types, imports, protos and that the stubs are fresh
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code
	@$(WITH_VENV) scripts/check-stubs

format: $(INSTALLED) ## Format the code and the protos
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format
	$(BIN)/buf format --write

stubs: $(INSTALLED) ## Generate the gRPC stubs from protos/
	rm -f services/vandalwatch/v1/*_pb2*
	$(WITH_VENV) scripts/generate-stubs services

models: $(INSTALLED) ## Train the shipped models again from the folder DATA
	$(WITH_VENV) scripts/train-shipped-models "$(DATA)"

bench: setup ## Time each interface on the folder DATA, or on the files in SOURCE; PARTS picks some
	@$(if $(filter $(SAMPLE),$(SOURCE)),,$(SOURCES)) PYTHONPATH=tests $(BIN)/python benchmarks/bench.py "$$@" \
		$(if $(DATA),--data "$(DATA)") --parts $(PARTS)

faults: setup ## Kill and freeze each service while the exports in SOURCE flow, and compare the results
	@$(SOURCES) PYTHONPATH=tests $(BIN)/python -m support.drill "$$@"

image: ## Build the container image, and name it IMAGE
	$(DOCKER) build --file docker/Dockerfile --tag "$(IMAGE)" $(if $(BASE),--build-arg "BASE=$(BASE)") .

wheels: $(INSTALLED) ## Download the image's packages, for a build with no network
	rm -f docker/wheels/*.whl
	$(BIN)/python -m pip wheel --quiet --wheel-dir docker/wheels --constraint constraints.txt \
		--requirement docker/requirements.txt --requirement docker/torch.txt hatchling

lock: $(INSTALLED) ## Pin the image's packages anew, within constraints.txt
	$(BIN)/python scripts/lock_image.py

clean: ## Remove .venv and the caches; .data stays
	rm -rf .venv .tools dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache
