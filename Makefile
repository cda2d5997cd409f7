# SPDX-License-Identifier: BSD-2-Clause
# The README's commands. The work is in ci/ and in the capio package.

VENV := build/venv/bin

.PHONY: build toolchain demo test lowest manual lint lock mutants csmith clean setup setup-dev

build: setup
	build/bin/capio build
	$(VENV)/python ci/install_emulator.py build/bin

# For pure-capability C.
toolchain: setup
	@ci/setup --toolchain
	build/bin/capio build --toolchain
	$(VENV)/python ci/install_emulator.py build/bin

demo: toolchain
	build/bin/capio demo

# QEMU=PATH or QEMU=cheribuild runs the guest on that emulator.
test: setup-dev toolchain lint
	$(if $(QEMU),CAPIO_QEMU="$$QEMU" )$(VENV)/pytest --numprocesses=auto --dist=loadfile

# A share of the tests that uses every dependency, on the oldest that pyproject.toml allows.
LOWEST_TESTS := cli/test_commands.py cli/test_host.py cli/test_manifest.py cli/test_trace.py \
	evaluation/test_plots.py evaluation/test_statistics.py evaluation/test_targets.py \
	formats manifest network outputs \
	plugin/test_project.py report/test_summary.py test_dependencies.py

# The shipped schema is the locked pydantic's text: older ones also list some defaults.
lowest: build
	@ci/setup --lowest
	build/venv-lowest/bin/pytest --numprocesses=auto --junitxml=build/junit-lowest.xml \
		-k 'not test_the_shipped_schema_is_current' $(addprefix host-harness/tests/,$(LOWEST_TESTS))

# PAGES="FILE ..." picks some.
manual: setup-dev toolchain
	$(VENV)/python -m ci.manual $(PAGES)

# MUTANTS="NAME ..." picks some.
mutants: toolchain
	$(VENV)/python ci/mutants.py $(MUTANTS)

# SEEDS="FIRST LAST" picks others.
SEEDS := 1 1000
csmith: setup-dev toolchain
	$(VENV)/python ci/csmith.py $(SEEDS)

lint: setup-dev
	ci/lint

# After a change to pyproject.toml's dependencies. UPGRADE=1 also renews every pin.
lock:
	$(VENV)/python ci/lock.py $(if $(UPGRADE),--upgrade)

setup:
	@ci/setup

setup-dev:
	@ci/setup --dev

# The cache is shared with other checkouts, and stays: see docs/internals/building.md.
clean:
	rm -rf build

.NOTPARALLEL:
