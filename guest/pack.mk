# SPDX-License-Identifier: BSD-2-Clause
#
# Builds a device pack against the guest's SDK. The harness runs it in the pack's folder, as
#
#   make -f SDK/guest/pack.mk O=OUT NAME=DEVICE SDK=SDK KDIR=KERNEL_TREE
#
# once it has written the map's header and the pack's include/ to OUT/sdk/include.

include $(SDK)/guest/rules.mk

LIB := $(SDK)/lib
SLICER_SYMBOLS := $(LIB)/capio.symvers
INCLUDES := -I$(O)/sdk/include -I$(SDK)/include -I$(SDK)/guest
CPPFLAGS += $(INCLUDES)

sources = $(wildcard $(addprefix $(1)/,*.c *.S handlers/*.bpf.c))

ifneq ($(wildcard stub/*.c),)
$(call module,lib/modules/capio-$(NAME).ko,$(wildcard stub/*.[ch]),$(INCLUDES) \
	$(addprefix -I$(SDK)/guest/slicer,/include /linux /))
endif

# Every program of the pack is linked with these.
DRIVER := $(if $(call sources,driver),$(O)/sdk/lib/lib$(NAME).a)
LIBS := $(LIBAPPS) $(DRIVER) $(LIBCAPIO)
$(if $(DRIVER),$(call library,$(DRIVER),$(call sources,driver)))

# Adding these to a program's libraries moves its IPv4 sockets to lwIP.
ON_LWIP_SOCKETS := -Wl,@$(SOCKET_WRAPS) $(call whole,$(LIBSOCKETS)) $(LIBLWIP) $(LIBS)

# The servers, on a driver that fills in <capio/net.h>.
ifneq ($(if $(DRIVER),$(shell grep -lw capio_nic_open $(call sources,driver))),)
$(call program,bin/echo-raw,,$(call whole,$(LIB)/libecho-raw.a) $(LIBS))
$(call program,bin/echo-lwip,,$(call whole,$(LIB)/libecho-lwip.a) $(LIBLWIP) $(LIBS))
$(call extra,bin/memcached-lwip,,$(LIB)/memcached.a $(LIB)/libevent.a $(ON_LWIP_SOCKETS))
endif

$(foreach main,$(wildcard apps/*/main.c),\
	$(call program,bin/$(word 2,$(subst /, ,$(main))),$(call sources,$(main:/main.c=)),$(LIBS)))

# The guest's attack program, with the pack's own attacks in it.
ifneq ($(call sources,attacks),)
$(call program,bin/attack,$(call sources,attacks),$(call whole,$(LIBATTACK)) $(LIBS) -e attack_start)
endif

-include build.mk
