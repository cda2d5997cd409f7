# SPDX-License-Identifier: BSD-2-Clause
#
# What the guest's Makefile and pack.mk share: the compilers' flags, and the functions through which
# a build.mk says what it adds. Programs and modules go to $(O)/rootfs, and what users' programs
# need to $(O)/sdk.

# ABI=purecap builds the programs and libraries again, with the compiler in PURECAP_CC. Kernel
# modules and compartments are hybrid only, so their functions then add nothing.
ifeq ($(ABI),purecap)
PURECAP := yes
else
HYBRID := yes
endif

$(foreach name,O $(if $(HYBRID),KDIR,PURECAP_CC),\
	$(if $($(name)),,$(error $(name) is not set: `capio build` runs this file)))

CROSS_COMPILE ?= aarch64-linux-gnu-
CC := $(if $(HYBRID),$(CROSS_COMPILE)gcc,$(PURECAP_CC))
AR := $(CROSS_COMPILE)ar
CLANG ?= clang

override O := $(abspath $(O))
ROOTFS := $(O)/rootfs

# The assembler finds the handlers that programs embed in $(O)/obj.
CPPFLAGS := -D_GNU_SOURCE -Iinclude -I$(O)/obj -MMD -MP
CFLAGS := -std=gnu11 -O2 -g -march=$(if $(HYBRID),armv8.2-a,morello) -pthread -Wall -Wextra \
	-ffunction-sections -fdata-sections
# As in host-harness/capio/build/compiler.py. The default -mcpu changes with clang's version.
HANDLER_CFLAGS := -target bpfel -mcpu=v3 -O2 -ffreestanding -nostdlibinc -fno-jump-tables \
	-fno-stack-protector -Wall -Wextra
LDFLAGS := -static -pthread -Wl,--gc-sections
APPLICATION_FLAGS = -nostdlib -static-pie -L$(LIB) -T$(LIB)/application.ld -zmax-page-size=4096

# The guest's libraries. The including file says where they are, in LIB.
LIBCAPIO = $(LIB)/libcapio.a
LIBAPPS = $(LIB)/libapps.a
LIBAPPLICATION = $(LIB)/libapplication.a
LIBATTACK = $(LIB)/libattack.a
LIBNET = $(LIB)/libcapio-net.a
LIBLWIP = $(LIB)/liblwip.a
LIBSOCKETS = $(LIB)/libcapio-sockets.a
SOCKET_WRAPS = $(LIB)/capio-sockets.wraps

# $(call whole,ARCHIVES) links every member of them.
whole = -Wl,--whole-archive $(1) -Wl,--no-whole-archive

.DELETE_ON_ERROR:
.PHONY: all
all:
	@mkdir -p $(ROOTFS) $(O)/sdk/include $(O)/sdk/lib
	@echo $(EXTRAS) >$(O)/extras.txt

objects = $(patsubst %,$(O)/obj/%.o,$(basename $(1)))

# Each source is compiled once, however many programs have it. A source NAME.bpf.c is an interrupt
# handler, which the others can embed as "NAME.bpf.o".
compiled = $(call objects,$(filter-out %.bpf.c,$(1)))
define source-rules
$(call compiled,$(1)): $(call objects,$(filter %.bpf.c,$(1)))
-include $(patsubst %.o,%.d,$(call objects,$(1)))
endef

# $(call program,DEST,SOURCES[,LIBS]) links a static program as $(ROOTFS)/DEST.
program = $(eval $(call program-rules,$(ROOTFS)/$(strip $(1)),$(2),$(3)))
define program-rules
all: $(1)
$(1): $(call compiled,$(2)) $(filter %.a,$(3))
	@mkdir -p $$(@D)
	$$(CC) $$(LDFLAGS) -o $$@ $(call compiled,$(2)) $(3)
$(call source-rules,$(2))
endef

# $(call extra,DEST,SOURCES[,LIBS]) links one that few guests need, and would slow every boot. It
# stays out of the image, and the harness adds it by name.
extra = $(call program,$(1),$(2),$(3))$(eval EXTRAS += $(1))

# $(call application,NAME,SOURCES[,LIBS]) links /lib/compartments/NAME, to run in a compartment.
ifdef HYBRID
application = $(call program,lib/compartments/$(1),$(2),$(3) $(APPLICATION_FLAGS)) \
	$(eval $(ROOTFS)/lib/compartments/$(1): $(LIBAPPLICATION) $(LIBCAPIO) $(LIB)/application.ld)
endif

# $(call purecap-programs,FOLDER,LIBS) links each C file there as a pure-capability /bin/NAME.
ifdef PURECAP
purecap-programs = $(foreach source,$(wildcard $(1)/*.c),\
	$(call program,bin/$(basename $(notdir $(source))),$(source),$(2)))
endif

# $(call library,ARCHIVE,SOURCES)
library = $(eval $(call library-rules,$(1),$(2)))
define library-rules
all: $(1)
$(1): $(call compiled,$(2))
	@mkdir -p $$(@D)
	rm -f $$@ && $$(AR) rcsD $$@ $(call compiled,$(2))
$(call source-rules,$(2))
endef

# $(call copy,DEST,SOURCE), where DEST is a whole path.
copy = $(eval $(call copy-rules,$(strip $(1)),$(2)))
define copy-rules
all: $(1)
$(1): $(2)
	@mkdir -p $$(@D)
	cp $$< $$@
endef

# $(call module,DEST,SOURCES[,FLAGS]) builds the kernel module $(ROOTFS)/DEST. Linux 6.12 builds an
# external module beside its sources, so it gets a tree of links to them. Kbuild gives O a meaning
# of its own, so our command line is not handed down.
ifdef HYBRID
module = $(eval $(call module-rules,$(1),$(basename $(notdir $(1))),$(2),$(3)))
endif
define module-rules
$(addprefix $(O)/modules/$(2)/src/,$(3)): $(O)/modules/$(2)/src/%: %
	@mkdir -p $$(@D)
	ln -sf $$(abspath $$<) $$@
.PHONY: $(1)
all: $(1)
$(1): MAKEOVERRIDES :=
$(1): $(addprefix $(O)/modules/$(2)/src/,$(3))
	@printf '%s\n' 'obj-m := $(2).o' >$(O)/modules/$(2)/Kbuild \
		'$(2)-y := $(patsubst %.c,src/%.o,$(sort $(filter %.c,$(3))))' 'ccflags-y := $(4)'
	+env -u O $$(MAKE) -C $(KDIR) M=$(O)/modules/$(2) ARCH=arm64 CROSS_COMPILE=$(CROSS_COMPILE) \
		KBUILD_EXTRA_SYMBOLS=$(SLICER_SYMBOLS) modules
	install -D -m 644 $(O)/modules/$(2)/$(2).ko $(ROOTFS)/$(1)
endef

$(O)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

# The source unchecked/NAME.c is NAME.c, on the plain pointers of <capio/io.h>.
$(O)/obj/unchecked/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) -DCAPIO_UNCHECKED $(CFLAGS) -c -o $@ $<

$(O)/obj/%.bpf.o: %.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(CPPFLAGS) $(HANDLER_CFLAGS) -c -o $@ $<

$(O)/obj/%.o: %.S
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
