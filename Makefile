PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

OLDEST_TESTS := tests/golden/test_golden.py::test_the_same_files_are_flagged \
	tests/framework/test_commands.py tests/framework/test_morning_after.py tests/formats

.PHONY: demo test test-training oldest lint servers

demo: .venv/demo.installed
	$(BIN)/python -m docs.samples demo/samples
	TAMPERLENS_HOME=demo/home $(BIN)/tamperlens enrol corner-shop demo/samples/known-good
	TAMPERLENS_HOME=demo/home $(BIN)/tamperlens scan demo/samples/incoming --case demo --maps demo/maps
	TAMPERLENS_HOME=demo/home $(BIN)/tamperlens scan demo/samples/application --case loan --party applicant-1
	TAMPERLENS_HOME=demo/home $(BIN)/tamperlens report demo --output demo/report.pdf
	TAMPERLENS_HOME=demo/home $(BIN)/tamperlens report loan --output demo/loan-report.pdf

test: .venv/dev.installed servers
	$(BIN)/pytest --numprocesses auto --dist loadfile --ignore tests/training

test-training: .venv/dev.installed .venv/test-training.installed
	$(BIN)/pytest tests/training

# The oldest versions that pyproject.toml allows, in an environment of their own.
oldest: .venv/dev.installed servers
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install --quiet --system-certs --python .venv/oldest --resolution lowest-direct --editable ".[postgres,demo]"
	$(BIN)/uv pip install --quiet --system-certs --python .venv/oldest pytest pytest-timeout hypothesis
	.venv/oldest/bin/pytest $(OLDEST_TESTS)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy plugins/example
	$(BIN)/lint-imports

# The tests start these themselves, on loopback.
servers:
	@missing=""; \
	command -v redis-server >/dev/null || missing="$$missing redis-server"; \
	command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$$missing postgresql"; \
	command -v chromium >/dev/null || missing="$$missing chromium"; \
	command -v pgrep >/dev/null || missing="$$missing procps"; \
	fc-list 2>/dev/null | grep -q NotoSansCJK || missing="$$missing fontconfig fonts-noto-core fonts-noto-cjk"; \
	command -v pgbouncer >/dev/null || test -x /usr/sbin/pgbouncer || missing="$$missing pgbouncer"; \
	command -v strace >/dev/null || missing="$$missing strace"; \
	command -v openssl >/dev/null || missing="$$missing openssl"; \
	if [ -z "$$missing" ]; then :; \
	elif command -v apt-get >/dev/null; then \
		$(SUDO) apt-get update && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y $$missing; \
	else echo "Install these with your package manager, and run make again:$$missing"; exit 1; fi

.venv/%.installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
