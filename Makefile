PYTHON ?= python3
BIN := .venv/bin
# Many tests wait for a timeout or a download, so one more than there are cores.
WORKERS ?= $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 1)))

# The tests take these before any others, once `make tools` has installed them.
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: demo tools test test-slow test-all test-agents test-forge lint bench picture freeze

demo: .venv/.runtime
	@$(BIN)/gtd demo

tools: .tools/bin

test: .venv/.test
	$(BIN)/python -m pytest -q -n $(WORKERS) --dist worksteal -m "not slow" $(ARGS)

test-slow: .venv/.test
	$(BIN)/python -m pytest -q -n $(WORKERS) --dist worksteal -m slow $(ARGS)

test-all: .venv/.test
	GTD_TEST_SPAWN=1 $(BIN)/python -m pytest -q -n auto $(ARGS)

# Real clients run only in a network namespace that has nothing but loopback.
test-agents: .venv/.test .tools/agents/.installed
	unshare --net --map-root-user sh -c 'ip link set lo up && GTD_TEST_AGENTS=$(CURDIR)/.tools/agents \
		$(BIN)/python -m pytest -v -n 2 tests/real_clients $(ARGS)'

test-forge: .venv/.test .tools/gitea/bin/gitea
	GTD_TEST_GITEA=$(CURDIR)/.tools/gitea/bin/gitea $(BIN)/python -m pytest -v tests/forge $(ARGS)

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy --strict gtd_hooks

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ARGS)

picture: .venv/.picture
	$(BIN)/python -m docs.review_picture

freeze: .venv/.test .tools/releases/$(RELEASE)/.installed
	$(BIN)/python -m tests.release.freeze .tools/releases/$(RELEASE) $(ARGS)

# Debian's python3 comes without ensurepip; there, the python3-venv package provides it.
$(BIN)/pip:
	$(PYTHON) -m venv .venv

# pip copies launch.sh even into an editable install.
.venv/.runtime: pyproject.toml gtd_hooks/launch.sh | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.test .venv/.lint .venv/.bench .venv/.picture: .venv/.%: pyproject.toml gtd_hooks/launch.sh | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@ .venv/.runtime

.tools/agents/.installed: tests/real_clients/install.sh | $(BIN)/pip
	tests/real_clients/install.sh $(CURDIR)/.tools/agents
	@touch $@

.tools/releases/$(RELEASE)/.installed: | $(BIN)/pip
	$(if $(RELEASE),,$(error Name the released commit: make freeze RELEASE=COMMIT))
	git cat-file -e '$(RELEASE)^{commit}'
	mkdir -p $(@D)/source
	git archive $(RELEASE) | tar -x -C $(@D)/source
	$(BIN)/python -m venv --without-pip $(@D)/venv
	$(BIN)/pip --python $(@D)/venv install --quiet $(@D)/source pytest
	@touch $@

.tools/gitea/bin/gitea: | $(BIN)/pip
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools/gitea --channel conda-forge gitea

# Node has an environment of its own. Beside any of the others, it would be held back to an old version.
.tools/bin: .ci/conda-tools
	.ci/conda-tools $@.new "node npm npx" nodejs
	.ci/conda-tools $@.new pnpm pnpm
	.ci/conda-tools $@.new "go bun deno cargo cargo-nextest rustc rustdoc gradle poetry git-lfs actionlint" \
		go-nocgo bun deno rust cargo-nextest gradle poetry git-lfs actionlint
	rm -rf $@ && mv $@.new $@

.tools/oldest-node: .ci/conda-tools
	.ci/conda-tools $@ "node npm npx" nodejs=20

.tools/newest-git: .ci/conda-tools
	.ci/conda-tools $@ git git
