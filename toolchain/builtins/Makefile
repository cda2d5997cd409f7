# SPDX-License-Identifier: BSD-2-Clause
# Builds $(PREFIX)/lib/libbuiltins.a, the functions that compiled code calls:
#
#   make CC=morello-cc O=OBJECTS PREFIX=SYSROOT
#
# It needs the C library's headers in SYSROOT. All paths are absolute.

HERE := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
AR := /usr/lib/llvm-19/bin/llvm-ar
CFLAGS := -std=gnu11 -O2 -gline-tables-only -Wall -ffp-contract=off \
	--sysroot=$(PREFIX) -fdebug-compilation-dir=. -ffile-prefix-map=$(HERE)=builtins/ \
	-ffile-prefix-map=$(PREFIX)/=

SOURCES := $(wildcard $(HERE)*.c)

$(PREFIX)/lib/libbuiltins.a: $(SOURCES) $(wildcard $(HERE)*.h $(CC))
	@mkdir -p $(O) $(@D)
	@echo CC builtins
	@cd $(O) && $(CC) $(CFLAGS) -c $(SOURCES)
	@rm -f $(O)/$(@F)
	@cd $(O) && $(AR) qcs $(@F) $(notdir $(SOURCES:.c=.o))
	@mv $(O)/$(@F) $@
