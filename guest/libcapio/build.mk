# SPDX-License-Identifier: BSD-2-Clause

LIBCAPIO_SOURCES := $(wildcard libcapio/*.c libcapio/*.S)
ifdef PURECAP
COMPARTMENTS := %/compartment.c %/gate.S %/image.c
LIBCAPIO_SOURCES := $(filter-out $(COMPARTMENTS),$(LIBCAPIO_SOURCES))
endif
$(call library,$(LIBCAPIO),$(LIBCAPIO_SOURCES))
