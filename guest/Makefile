# SPDX-License-Identifier: BSD-2-Clause
#
# Builds the guest's modules and programs into $(O)/rootfs, and gathers what users' programs
# need in $(O)/sdk. `capio build` runs it as
#
#   make -C guest O=OUT KDIR=KERNEL_TREE GEN=GENERATED_HEADERS LWIP=SOURCE MEMCACHED=ARCHIVES
#
# Each folder says what it adds in its own build.mk, through the functions below.

CROSS_COMPILE ?= aarch64-linux-gnu-
CC := $(CROSS_COMPILE)gcc
AR := $(CROSS_COMPILE)ar
CLANG ?= clang

$(foreach name,O GEN,$(if $($(name)),,$(error $(name) is not set: see the top of guest/Makefile)))
override O := $(abspath $(O))
override GEN := $(abspath $(GEN))
ROOTFS := $(O)/rootfs

# The assembler finds the handlers that programs embed in $(O)/obj.
CPPFLAGS := -D_GNU_SOURCE -Iinclude -I$(GEN) -I$(O)/obj -MMD -MP
CFLAGS := -std=gnu11 -O2 -g -march=armv8.2-a -pthread -Wall -Wextra -Werror \
	-ffunction-sections -fdata-sections
# As in host-harness/capio/build/compiler.py. The default -mcpu changes with clang's version.
HANDLER_CFLAGS := -target bpfel -mcpu=v3 -O2 -ffreestanding -nostdlibinc -fno-jump-tables \
	-fno-stack-protector -Wall -Wextra -Werror
LDFLAGS := -static -pthread -Wl,--gc-sections

LIBCAPIO := $(O)/lib/libcapio.a
LIBE1000E := $(O)/lib/libe1000e.a
LIBNVME := $(O)/lib/libnvme.a
LIBLWIP := $(O)/lib/liblwip.a
ON_LWIP := $(LIBLWIP) $(LIBE1000E) $(LIBCAPIO)
LWIP_INCLUDES := -Idrivers/lwip/include -I$(LWIP)/include

.DELETE_ON_ERROR:
.PHONY: all programs modules sdk
all: programs modules sdk

objects = $(patsubst %,$(O)/obj/%.o,$(basename $(1)))

# $(call program,DEST,SOURCES[,LIBS]) links a static program as $(ROOTFS)/DEST. A source
# NAME.bpf.c is an interrupt handler, which the others can embed as "NAME.bpf.o".
program = $(eval $(call program-rules,$(strip $(1)),$(call objects,$(filter-out %.bpf.c,$(2))),$(3),\
	$(call objects,$(filter %.bpf.c,$(2)))))
define program-rules
programs: $(ROOTFS)/$(1)
$(ROOTFS)/$(1): $(2) $(filter %.a,$(3))
	@mkdir -p $$(@D)
	$$(CC) $$(LDFLAGS) -o $$@ $(2) $(3)
$(2): $(4)
-include $(2:.o=.d) $(4:.o=.d)
endef

# $(call library,ARCHIVE,SOURCES)
library = $(eval $(call library-rules,$(1),$(call objects,$(2))))
define library-rules
$(1): $(2)
	@mkdir -p $$(@D)
	rm -f $$@ && $$(AR) rcsD $$@ $$^
-include $(2:.o=.d)
endef

# $(call data,DEST,SOURCE) copies a file to $(ROOTFS)/DEST.
data = $(eval $(call data-rules,$(strip $(1)),$(2)))
define data-rules
programs: $(ROOTFS)/$(1)
$(ROOTFS)/$(1): $(2)
	@mkdir -p $$(@D)
	cp $$< $$@
endef

# $(call test-module,DEST,FOLDER) builds a module that init does not load, as $(ROOTFS)/DEST.
test-module = $(eval $(call test-module-rules,$(1),$(2),$(addprefix $(O)/,$(wildcard $(2)/*))))
define test-module-rules
$(3): $(O)/%: %
	@mkdir -p $$(@D)
	ln -sf $$(abspath $$<) $$@
.PHONY: $(1)
all: $(1)
$(1): MAKEOVERRIDES :=
$(1): $(3)
	env -u O $$(MAKE) -C $(KDIR) M=$(O)/$(2) ARCH=arm64 CROSS_COMPILE=$(CROSS_COMPILE) modules
	install -D -m 644 $(O)/$(2)/$(notdir $(1)) $(ROOTFS)/$(1)
endef

$(O)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/obj/%.bpf.o: %.bpf.c Makefile
	@mkdir -p $(@D)
	$(CLANG) $(CPPFLAGS) $(HANDLER_CFLAGS) -c -o $@ $<

$(O)/obj/%.o: %.S Makefile
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

include $(wildcard */build.mk)

sdk: $(ON_LWIP) $(LIBNVME) $(LIBSOCKETS) $(SOCKET_WRAPS)
	rm -rf $(O)/sdk
	mkdir -p $(O)/sdk/include $(O)/sdk/lib
	cp $^ $(O)/sdk/lib/
	cp -R --no-preserve=mode include/. $(GEN)/. drivers/lwip/include/. \
		$(LWIP)/include/lwip $(LWIP)/include/netif $(O)/sdk/include/

# Linux 6.12 builds an external module beside its sources, so it gets a tree of links to them.
MODULE_SOURCES := Kbuild $(wildcard slicer/*/*.[ch] stubs/*/*.[ch])
MODULE_LINKS := $(addprefix $(O)/modules/,$(MODULE_SOURCES))

$(MODULE_LINKS): $(O)/modules/%: %
	@mkdir -p $(@D)
	ln -sf $(abspath $<) $@

# Kbuild gives O a meaning of its own, so our command line is not handed down.
modules: MAKEOVERRIDES :=
modules: $(MODULE_LINKS)
	$(if $(KDIR),,$(error KDIR is not set: see the top of guest/Makefile))
	env -u O $(MAKE) -C $(KDIR) M=$(O)/modules ARCH=arm64 CROSS_COMPILE=$(CROSS_COMPILE) \
		CAPIO_INCLUDES="-I$(CURDIR)/include -I$(GEN)" modules
	@mkdir -p $(ROOTFS)/lib/modules
	cp $(O)/modules/*.ko $(ROOTFS)/lib/modules/
