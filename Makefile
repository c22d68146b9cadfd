# uv finds or downloads the Python in .python-version, and installs the versions in pins/.
UV_VERSION := 0.14.1
UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin
PYTEST_FLAGS ?= --numprocesses auto --maxprocesses 8

# $(call install,ENVIRONMENT,PINS,REQUIREMENTS)
define install
$(UV) venv --quiet --allow-existing $(1)
$(UV) pip install --quiet --compile-bytecode --python $(1) --constraints $(2) --build-constraints $(2) pip $(3)
touch $@
endef
COMPILE = $(UV) pip compile pyproject.toml --quiet --upgrade --python-version $(shell cat .python-version) \
	--group installer --no-annotate --custom-compile-command "make pins"

.PHONY: demo test test-extras test-integrations test-litert test-gpu format pins

demo: .venv/.ready-demo
	$(BIN)/python train.py --project runs/demo --name train --exist-ok
	$(BIN)/python val.py --weights runs/demo/train --project runs/demo --name val --exist-ok
	$(BIN)/python detect.py --weights runs/demo/train --project runs/demo --name detect --exist-ok
	@echo
	@echo "The drawn boxes are in runs/demo/detect, and the curves in runs/demo/train and runs/demo/val."

test: .venv/.ready-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest $(PYTEST_FLAGS)

test-extras: test-integrations test-litert

test-integrations: .venv/.ready-integrations
	$(BIN)/pytest $(PYTEST_FLAGS) tests/extras --ignore tests/extras/test_litert.py

# LiteRT's converter needs an older torch than the main pins.
test-litert: .venv-litert/.ready
	.venv-litert/bin/pytest tests/extras/test_litert.py

test-gpu: .venv/.ready-test
	$(BIN)/pytest --numprocesses 4 -m gpu tests/gpu
	$(BIN)/python -m utils.benchmark train latency --device 0 --size s --batch 32 --files 24000 --epochs 1 --repeats 1 \
		$(BENCHMARK_FLAGS)

format: .venv/.ready-test
	$(BIN)/python -m utils.write_keywords
	$(BIN)/python -m utils.write_reference
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

pins: | $(UV)
	$(COMPILE) --universal --extra dev-extras --output-file pins/main.txt
	$(COMPILE) --python-platform linux --extra dev-litert --output-file pins/litert.txt

# Outside the checkout, where pyenv would make python3 fail if it lacks the version in .python-version.
.tools/bin/uv:
	cd / && python3 -m venv "$(CURDIR)/.tools"
	.tools/bin/python -m pip install --quiet uv==$(UV_VERSION)

.venv/.ready-demo: pyproject.toml .python-version pins/main.txt | $(UV)
	@echo "Installing into .venv. With PyTorch's CUDA libraries, the first install downloads about 3 GB."
	$(call install,.venv,pins/main.txt,--requirements requirements.txt)

.venv/.ready-test: pyproject.toml .python-version pins/main.txt | $(UV)
	$(call install,.venv,pins/main.txt,--editable ".[dev]")

.venv/.ready-integrations: .venv/.ready-test
	$(call install,.venv,pins/main.txt,--editable ".[dev-extras]")

.venv-litert/.ready: pyproject.toml .python-version pins/litert.txt | $(UV)
	$(call install,.venv-litert,pins/litert.txt,--editable ".[dev-litert]")
