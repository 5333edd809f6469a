PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraints constraints.txt

# The benchmarks' labelled sets; docs/benchmarks.md describes them.
DATA ?= ../shared/data
SETS := $(addprefix $(DATA)/,voc.tar logos.tar corel1k.tar corel5k.tar)

.PHONY: run test check check-platforms test-mac-pins test-reference cluster bench bench-index bench-quality bench-papers format protos pins typescript

## Index PHOTOS=folder, or a small sample, and serve it.
run: .venv/product $(if $(PHOTOS),,.cache/sample)
	$(BIN)/regionseek serve $(if $(PHOTOS),"$(PHOTOS)",.cache/sample --store .cache/sample-store)

test: .venv/development
	tools/ensure_chromium.sh
	$(BIN)/pytest

check: .venv/development
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint protos
	$(BIN)/python tools/generate_protos.py --check
	$(BIN)/python tools/generate_async_stubs.py --check

## Resolve the pinned install from wheels for Linux, macOS and Windows. Nothing is run on them.
check-platforms: $(BIN)/uv
	$(BIN)/python tools/pins.py --check

## Run the numeric tests on this machine with the older libraries that Macs get.
test-mac-pins: .venv/development
	rm -rf .cache/mac-pins
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --target .cache/mac-pins $$($(BIN)/python tools/pins.py --older-on-macs)
	PYTHONPATH="$(CURDIR)/.cache/mac-pins" $(BIN)/pytest tests/core/index tests/core/keypoints tests/core/models

## The tests that need PyTorch or a large model.
test-reference: .venv-pytorch/ready
	.venv-pytorch/bin/pytest -m reference

## Real PostgreSQL, Valkey and MinIO, and every service as a process, on loopback.
cluster: .venv/development
	$(BIN)/python -m deploy.local --shards $(or $(SHARDS),1) $(if $(PROFILES),--profiles $(PROFILES))

bench: .venv/development .venv-pytorch/ready
	.venv-pytorch/bin/python benchmarks/ingest.py $(DATA)/corel1k.tar
	$(BIN)/python benchmarks/scale.py $(DATA)/voc.tar $(DATA)/logos.tar
	$(BIN)/python -m benchmarks.interfaces $(DATA)/corel1k.tar
	$(BIN)/python -m benchmarks.cluster $(DATA)/corel1k.tar
	$(BIN)/python benchmarks/soak.py $(DATA)/corel5k.tar

bench-index: .venv/product
	$(INSTALL) --group qdrant
	$(BIN)/python benchmarks/index.py $(DATA)/voc.tar $(DATA)/logos.tar --plot .cache/benchmarks/recall.png
	$(BIN)/python benchmarks/throughput.py $(DATA)/voc.tar $(DATA)/logos.tar

bench-quality: .venv/development .venv-pytorch/ready
	.venv-pytorch/bin/python benchmarks/quality.py $(SETS)
	$(BIN)/python benchmarks/same.py $(DATA) --plot docs/reliability.png
	$(BIN)/python benchmarks/same_at_scale.py $(DATA)
	$(BIN)/python benchmarks/alerts.py $(DATA)/logos.tar $(DATA)/voc.tar

bench-papers: .venv/development
	$(BIN)/python benchmarks/papers.py $(DATA)/corel1k.tar $(DATA)/corel5k.tar

format: .venv/development
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

protos: .venv/development
	$(BIN)/python tools/generate_protos.py
	$(BIN)/python tools/generate_async_stubs.py

## Generate the TypeScript client's types, and pack it into sdk/typescript/regionseek-client-VERSION.tgz.
typescript: .venv/product
	$(BIN)/python tools/write_openapi.py > sdk/typescript/openapi.json
	cd sdk/typescript && npm ci && npm pack

## Pin the latest release of every dependency in constraints.txt.
pins: $(BIN)/uv
	$(BIN)/python tools/pins.py

.cache/sample: | .venv/product
	$(INSTALL) scikit-image
	$(BIN)/python tools/sample_photos.py $@

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/product: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable ".[heic]"
	touch $@

.venv/development: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable ".[cluster,heic,traces]" --group dev
	touch $@ .venv/product

## PyTorch stays out of the environment that the product is tested in.
.venv-pytorch/ready: pyproject.toml constraints.txt | $(BIN)/uv
	$(PYTHON) -m venv .venv-pytorch
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv-pytorch/bin/python --editable ".[cluster,heic,traces]" --group dev --group pytorch
	touch $@
