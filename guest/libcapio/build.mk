# SPDX-License-Identifier: BSD-2-Clause

LIBCAPIO_SOURCES := $(wildcard libcapio/*.c libcapio/*.S)
ifdef PURECAP
COMPARTMENTS := %/compartment.c %/gate.S %/image.c
LIBCAPIO_SOURCES := $(filter-out $(COMPARTMENTS) %/copy.c,$(LIBCAPIO_SOURCES)) libcapio/purecap/copy.c
endif
$(call library,$(LIBCAPIO),$(LIBCAPIO_SOURCES))
