# SPDX-License-Identifier: BSD-2-Clause
#
# Builds the part of the guest that is the same for every device. `capio build` runs it as
#
#   make -C guest O=OUT KDIR=KERNEL_TREE LWIP=SOURCE MEMCACHED=ARCHIVES
#
# and again with ABI=purecap PURECAP_CC=COMPILER in place of KDIR.
#
# Each folder says what it adds in its own build.mk, through the functions of rules.mk.

include rules.mk

LIB := $(O)/sdk/lib
CFLAGS += -Werror
HANDLER_CFLAGS += -Werror
LWIP_INCLUDES := -Inet/lwip/include -I$(LWIP)/include

# These have what only the hybrid guest needs: its start, its kernel's modules and their tests.
ONLY_HYBRID := init/% slicer/% tests/% libcapio/application/%
include $(filter-out $(if $(PURECAP),$(ONLY_HYBRID)),$(wildcard */build.mk */*/build.mk))

# Users' programs get include/. A pack's code can also include any other header of this tree.
.PHONY: headers
all: headers
headers:
	rm -rf $(O)/sdk/include $(O)/sdk/guest
	mkdir -p $(O)/sdk/include $(O)/sdk/guest
	cp -R --no-preserve=mode include/. net/lwip/include/. $(LWIP)/include/lwip \
		$(LWIP)/include/netif $(O)/sdk/include/
	cp --parents rules.mk pack.mk $$(find * -name '*.h' ! -path 'include/*' ! -path 'tests/*') \
		$(O)/sdk/guest/
