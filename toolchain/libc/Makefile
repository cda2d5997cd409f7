# SPDX-License-Identifier: BSD-2-Clause
# Builds musl for pure-capability Morello into $(PREFIX)/include and $(PREFIX)/lib:
#
#   make -j2 MUSL=TREE CC=morello-cc O=OBJECTS PREFIX=SYSROOT [headers]
#
# TREE is musl's source with Debian's patches, overlay/ and patches/. All paths are absolute.

HERE := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
AR := /usr/lib/llvm-19/bin/llvm-ar
LINUX_HEADERS := /usr/aarch64-linux-gnu/include
# BSD's list macros, which musl lacks. The file needs no other of glibc's.
QUEUE_HEADER := $(LINUX_HEADERS)/sys/queue.h
LINUX_FOLDERS := asm asm-generic drm misc mtd rdma sound video
COMPILER_HEADERS := $(HERE)../compiler/include

# What morello does not replace is as on aarch64.
ARCHES := $(addprefix $(MUSL)/arch/,morello aarch64 generic)

CFLAGS := -std=c11 -O2 -gline-tables-only -ffreestanding -nostdinc -ffp-contract=off -w \
	-fno-strict-aliasing -D_XOPEN_SOURCE=700 \
	-fdebug-compilation-dir=. -ffile-prefix-map=$(MUSL)=musl -ffile-prefix-map=$(O)=musl \
	-ffile-prefix-map=$(COMPILER_HEADERS)=include \
	$(addprefix -I,$(ARCHES) $(O) $(MUSL)/src/include $(MUSL)/src/internal $(O)/include \
		$(MUSL)/include $(COMPILER_HEADERS))

EMPTY_LIBRARIES := $(patsubst %,$(PREFIX)/lib/lib%.a,m rt pthread crypt util xnet resolv dl)

.PHONY: all headers
all: headers $(PREFIX)/lib/crt1.o $(PREFIX)/lib/libc.a $(EMPTY_LIBRARIES)

# Headers

GENERATED := $(O)/include/bits/alltypes.h $(O)/include/bits/syscall.h
PUBLIC_HEADERS := $(GENERATED) $(wildcard $(ARCHES:=/bits/*.h) $(COMPILER_HEADERS)/*.h \
	$(MUSL)/include/*.h $(MUSL)/include/*/*.h)

$(O)/include/bits/alltypes.h: $(wildcard $(ARCHES:=/bits/alltypes.h.in)) $(MUSL)/include/alltypes.h.in
	@mkdir -p $(@D)
	sed -f $(MUSL)/tools/mkalltypes.sed $^ > $@

$(O)/include/bits/syscall.h: $(MUSL)/arch/aarch64/bits/syscall.h.in
	@mkdir -p $(@D)
	sed -e p -e s/__NR_/SYS_/ $< > $@

$(O)/version.h: $(MUSL)/VERSION
	@mkdir -p $(@D)
	sed 's/.*/#define VERSION "&"/' $< > $@

headers: $(PREFIX)/include/stdio.h

$(PREFIX)/include/stdio.h: $(PUBLIC_HEADERS)
	@mkdir -p $(@D)/bits
	cp -RL $(LINUX_HEADERS)/linux $(wildcard $(LINUX_FOLDERS:%=$(LINUX_HEADERS)/%)) $(@D)
	for arch in generic aarch64 morello; do cp $(MUSL)/arch/$$arch/bits/*.h $(@D)/bits; done
	cp $(GENERATED) $(@D)/bits
	cp -R $(filter-out %.in,$(wildcard $(MUSL)/include/*)) $(wildcard $(COMPILER_HEADERS)/*.h) $(@D)
	cp $(QUEUE_HEADER) $(@D)/sys

# The library

FOLDERS := $(notdir $(wildcard $(MUSL)/src/*))
# These serve the dynamic linker, the vDSO, or musl's own allocators.
UNUSED := internal/vdso.c ldso/tlsdesc.c \
	$(addprefix malloc/,calloc.c free.c libc_calloc.c lite_malloc.c realloc.c replaced.c)

stems = $(basename $(notdir $1))
# The files $1, and those of $2 that none of them replaces.
over = $1 $(filter-out $(foreach stem,$(call stems,$1),%/$(stem).c),$2)
sources = $(call over,$(wildcard $(MUSL)/src/$1/morello/*.[cS] $(MUSL)/src/$1/aarch64/*.c),\
	$(filter-out $(addprefix $(MUSL)/src/,$(UNUSED)),$(wildcard $(MUSL)/src/$1/*.c)))

COMMON := $(PUBLIC_HEADERS) $(O)/version.h $(wildcard $(CC) $(ARCHES:=/*.h) \
	$(MUSL)/src/include/*.h $(MUSL)/src/include/*/*.h $(MUSL)/src/internal/*.h)

# Starting the compiler takes longer than most of these files, so one process compiles a folder:
# the sources that changed, or all of them if anything else did.
.SECONDEXPANSION:
$(O)/%/built: $$(call sources,$$*) $(COMMON) \
		$$(wildcard $(MUSL)/src/$$*/*.h $(MUSL)/src/$$*/morello/*.h $(MUSL)/src/$$*/morello)
	@mkdir -p $(@D)
	@echo CC src/$*
	@cd $(@D) && $(CC) $(CFLAGS) -c $(filter %.c %.S,$(if $(filter-out %.c %.S,$?),$^,$?))
	@touch $@

BUILT_FOLDERS := $(foreach folder,$(FOLDERS),$(if $(strip $(call sources,$(folder))),$(folder)))

$(PREFIX)/lib/libc.a: $(BUILT_FOLDERS:%=$(O)/%/built)
	@mkdir -p $(@D)
	@echo AR $(@F)
	@rm -f $(O)/libc.a
	@cd $(O) && $(AR) qcs libc.a $(foreach folder,$(BUILT_FOLDERS),\
		$(patsubst %,$(folder)/%.o,$(call stems,$(call sources,$(folder)))))
	@mv $(O)/libc.a $@

$(PREFIX)/lib/crt1.o: $(MUSL)/crt/morello/crt1.S $(COMMON)
	@mkdir -p $(@D)
	@echo CC crt1.S
	@$(CC) $(CFLAGS) -c $< -o $@

$(EMPTY_LIBRARIES):
	@mkdir -p $(@D)
	@$(AR) qc $@

.DELETE_ON_ERROR:
