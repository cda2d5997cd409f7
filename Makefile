# SPDX-License-Identifier: BSD-2-Clause
# The README's commands. The work is in ci/ and in the capio package.

VENV := build/venv/bin

.PHONY: build demo test manual lint lock mutants clean setup setup-dev

build: setup
	build/bin/capio build
	$(VENV)/python ci/install_emulator.py build/bin

demo: build
	build/bin/capio demo

# QEMU=PATH or QEMU=cheribuild runs the guest on that emulator.
test: setup-dev build lint
	$(if $(QEMU),CAPIO_QEMU="$$QEMU" )$(VENV)/pytest --numprocesses=auto --dist=loadfile

# PAGES="FILE ..." picks some.
manual: setup-dev build
	$(VENV)/python -m ci.manual $(PAGES)

# MUTANTS="NAME ..." picks some.
mutants: build
	$(VENV)/python ci/mutants.py $(MUTANTS)

lint: setup-dev
	ci/lint

# After a change to pyproject.toml's dependencies. UPGRADE=1 also renews every pin.
lock:
	$(VENV)/python ci/lock.py $(if $(UPGRADE),--upgrade)

setup:
	@ci/setup

setup-dev:
	@ci/setup --dev

# The cache is shared with other checkouts, and stays: see docs/building.md.
clean:
	rm -rf build

.NOTPARALLEL:
