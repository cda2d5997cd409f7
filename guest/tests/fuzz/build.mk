# SPDX-License-Identifier: BSD-2-Clause

FUZZ_SOURCES := $(wildcard tests/fuzz/*.c tests/fuzz/sharing/*.c) attacks/sweep/attempt.c
$(call program,bin/fuzz,$(filter-out %/kill-driver.c,$(FUZZ_SOURCES)),$(LIBCAPIO))
$(call program,bin/kill-driver,$(addprefix tests/fuzz/,kill-driver.c rng.c tally.c))
$(call copy,$(ROOTFS)/bin/memory-usage,tests/fuzz/memory-usage)
