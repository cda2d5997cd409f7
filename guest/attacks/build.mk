# SPDX-License-Identifier: BSD-2-Clause

ATTACK_SOURCES := $(filter-out %/list-slices.c,$(wildcard attacks/*.c attacks/*.S))
ATTACK_SOURCES += sweep/attempt.c $(wildcard attacks/handlers/*.bpf.c)
$(call program,bin/attack,$(ATTACK_SOURCES),$(LIBCAPIO) -e attack_start)
$(call program,bin/list-slices,attacks/list-slices.c,$(LIBCAPIO))
$(call test-module,lib/attacks/poke.ko,attacks/module)
