# SPDX-License-Identifier: BSD-2-Clause

$(call library,$(LIBE1000E),$(addprefix drivers/e1000e/,e1000e.c mover.c slices.c))
$(call library,$(LIBNVME),$(wildcard drivers/nvme/*.c))

# The same echo server and driver on plain pointers, to measure what slices cost.
$(call program,bin/echo-plain,$(wildcard apps/echo-raw/*.c) apps/common/options.c \
	drivers/e1000e/e1000e-plain.c drivers/e1000e/pointers.c,$(LIBCAPIO))

$(O)/obj/drivers/e1000e/e1000e-plain.o: drivers/e1000e/e1000e.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -DE1000E_PLAIN_POINTERS -c -o $@ $<

# lwIP's own files and our port become one object, optimised as a whole.
LWIP_SOURCES := $(wildcard $(addprefix $(LWIP)/,core/*.c core/ipv4/*.c netif/ethernet.c))
LWIP_OBJECTS := $(LWIP_SOURCES:$(LWIP)/%.c=$(O)/obj/lwip/%.o) \
	$(call objects,$(wildcard drivers/lwip/*.c))

$(LWIP_OBJECTS): CPPFLAGS += $(LWIP_INCLUDES)
$(LWIP_OBJECTS): CFLAGS += -flto -fno-strict-aliasing
# Programs are static, and lwIP's many globals are cheaper without a GOT.
$(LWIP_OBJECTS) $(O)/obj/lwip.o: CFLAGS += -fno-pie
$(LWIP_OBJECTS): drivers/build.mk

$(O)/obj/lwip/%.o: $(LWIP)/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(filter-out -W%,$(CFLAGS)) -c -o $@ $<

$(O)/obj/lwip.o: $(LWIP_OBJECTS)
	$(CC) $(filter-out -W%,$(CFLAGS)) -flto -flto-partition=one -flinker-output=nolto-rel -r -o $@ $^

$(call library,$(LIBLWIP),lwip)
-include $(LWIP_OBJECTS:.o=.d)
