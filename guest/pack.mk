# SPDX-License-Identifier: BSD-2-Clause
#
# Builds a device pack against the guest's SDK. The harness runs it in the pack's folder, as
#
#   make -f SDK/guest/pack.mk O=OUT NAME=DEVICE SDK=SDK KDIR=KERNEL_TREE [NET_DRIVER=yes]
#
# once it has written the map's header and the pack's include/ to OUT/sdk/include. With ABI=purecap
# and PURECAP_CC=COMPILER, the SDK is the pure-capability one.

include $(SDK)/guest/rules.mk

LIB := $(SDK)/lib
SLICER_SYMBOLS := $(LIB)/capio.symvers
INCLUDES := -I$(O)/sdk/include -I$(SDK)/include -I$(SDK)/guest
CPPFLAGS += $(INCLUDES)

sources = $(wildcard $(addprefix $(1)/,*.c *.S handlers/*.bpf.c))

# These go through slicer/linux/dma-pages.c, which notes the memory that a stub gives its device.
DMA_API := dma_alloc_attrs dmam_alloc_attrs dma_alloc_pages dma_map_page_attrs dma_map_sg_attrs \
	dma_pool_alloc

ifneq ($(wildcard stub/*.c),)
$(call module,lib/modules/capio-$(NAME).ko,$(wildcard stub/*.[ch]),$(INCLUDES) \
	$(foreach name,$(DMA_API),-D$(name)=capio_$(name)) \
	$(addprefix -I$(SDK)/guest/slicer,/include /linux /))
endif

# Every program of the pack is linked with these. The defaults of <capio/net.h> are weak, and come
# on both sides of the driver, as in host-harness/capio/build/compiler.py.
DRIVER := $(if $(call sources,driver),$(O)/sdk/lib/lib$(NAME).a)
LIBS := $(LIBAPPS) $(LIBNET) $(DRIVER) $(LIBNET) $(LIBCAPIO)

ifdef NET_DRIVER
# It is one object, so that a program gets all of its <capio/net.h> or none. Programs on another
# driver get the copy in private/, where those names are local.
$(eval $(call source-rules,$(call sources,driver)))
$(O)/obj/net-driver.o: $(call compiled,$(call sources,driver))
	$(CC) -r -o $@ $^
$(O)/obj/net-driver-private.o: $(O)/obj/net-driver.o
	$(CROSS_COMPILE)objcopy --wildcard --localize-symbol='capio_nic_*' $< $@
$(call library,$(DRIVER),net-driver)
$(call library,$(O)/sdk/lib/private/lib$(NAME).a,net-driver-private)
else ifdef DRIVER
$(call library,$(DRIVER),$(call sources,driver))
endif

# Adding these to a program's libraries moves its IPv4 sockets to lwIP.
ON_LWIP_SOCKETS := -Wl,@$(SOCKET_WRAPS) $(call whole,$(LIBSOCKETS)) $(LIBLWIP) $(LIBS)

# The servers, on a driver that fills in <capio/net.h>.
ifdef NET_DRIVER
$(call program,bin/echo-raw,,$(call whole,$(LIB)/libecho-raw.a) $(LIBS))
$(call program,bin/echo-lwip,,$(call whole,$(LIB)/libecho-lwip.a) $(LIBLWIP) $(LIBS))
$(call extra,bin/memcached-lwip,,$(LIB)/memcached.a $(LIB)/libevent.a $(ON_LWIP_SOCKETS))
$(call extra,bin/buggy-server,,$(call whole,$(LIB)/libbuggy-server.a) $(LIBS))
endif

# A program that has compartments is hybrid only.
APPS := $(wildcard apps/*/main.c)
ifdef PURECAP
APPS := $(if $(APPS),$(shell grep -L 'include *<capio/compartment.h>' $(APPS)))
endif
$(foreach main,$(APPS),\
	$(call program,bin/$(word 2,$(subst /, ,$(main))),$(call sources,$(main:/main.c=)),$(LIBS)))

# The guest's attack program, with the pack's own attacks in it.
ifneq ($(and $(HYBRID),$(call sources,attacks)),)
$(call program,bin/attack,$(call sources,attacks),$(call whole,$(LIBATTACK)) $(LIBS) -e attack_start)
endif
$(call purecap-programs,attacks/purecap,$(LIBS))

-include build.mk
