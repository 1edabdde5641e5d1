BIN := .venv/bin
PYTHON ?= python3
CONSOLE := src/hotfire/web/static/index.html
CONSOLE_SOURCES := $(shell find console -type f -not -path '*/node_modules/*' -not -name openapi.json -not -name schema.ts)

.PHONY: demo install test lint seeds soak bench wheel wheel-check browser

demo: install
	$(BIN)/hotfire demo $(ARGS)

install: .venv/installed $(CONSOLE)

# LONG=1 adds the longest tests.
test: install browser
	npm --prefix console test
	$(BIN)/python -m compileall -q src  # or, with PYTHONDONTWRITEBYTECODE, each process of each server would
	$(BIN)/pytest -n 3 --dist loadfile $(if $(LONG),,-m "not long") $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix console run check

# The seeded simulation tests, at length.
seeds: install
	HOTFIRE_SEEDS=10000 $(BIN)/pytest tests/proof/test_random_stands.py --timeout=0 -q

# 30 minutes of faults at ten times a real stand's rate; ARGS="--minutes 5 --seed 2". It needs root, iproute2 and cc.
soak: install
	$(BIN)/python -m benchmarks.soak $(ARGS)

# Every benchmark, or those named in ARGS.
bench: install browser
	$(BIN)/python -m benchmarks $(ARGS)

# The sdist, and the wheel from that, in dist/.
wheel: $(BIN)/uv
	$(BIN)/uv build --clear --python $(BIN)/python

wheel-check: install wheel
	$(BIN)/pytest tests/installed.py --timeout=900 $(ARGS)

# Debian's headless Chromium where it can be installed, else any on PATH, else Playwright's own.
browser: .venv/installed
	@command -v chromium-headless-shell \
		|| { [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release \
			&& apt-get update -qq && apt-get install -y -qq chromium-headless-shell; } \
		|| command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| $(BIN)/playwright install chromium

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/installed: pyproject.toml uv.lock | $(BIN)/uv $(CONSOLE)
	$(BIN)/uv sync --locked --python $(BIN)/python
	touch $@

console/node_modules/.package-lock.json: console/package-lock.json
	npm --prefix console ci

$(CONSOLE): console/node_modules/.package-lock.json $(CONSOLE_SOURCES)
	npm --prefix console run build
