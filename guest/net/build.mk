# SPDX-License-Identifier: BSD-2-Clause

$(call library,$(LIBNET),net/defaults.c)

# lwIP's own files and our port become one object, optimised as a whole.
LWIP_SOURCES := $(wildcard $(addprefix $(LWIP)/,core/*.c core/ipv4/*.c netif/ethernet.c))
LWIP_OBJECTS := $(LWIP_SOURCES:$(LWIP)/%.c=$(O)/obj/lwip/%.o) \
	$(call objects,$(wildcard net/lwip/*.c $(if $(PURECAP),net/lwip/purecap/*.c)))

$(LWIP_OBJECTS): CPPFLAGS += $(LWIP_INCLUDES)
$(LWIP_OBJECTS): CFLAGS += -fno-strict-aliasing

ifdef HYBRID
$(LWIP_OBJECTS): CFLAGS += -flto
# Programs are static, and lwIP's many globals are cheaper without a GOT.
$(LWIP_OBJECTS) $(O)/obj/lwip.o: CFLAGS += -fno-pie
LWIP_LINK_FLAGS := -flto -flto-partition=one -flinker-output=nolto-rel
else
# Two of lwIP's calls go through net/lwip/purecap/ first.
$(O)/obj/lwip/core/init.o: CPPFLAGS += -Dmemp_init=port_init_pools
$(O)/obj/lwip/core/ipv4/ip4.o: CPPFLAGS += -Dip4_reass=port_reassemble
endif

$(O)/obj/lwip/%.o: $(LWIP)/%.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(filter-out -W%,$(CFLAGS)) -c -o $@ $<

$(O)/obj/lwip.o: $(LWIP_OBJECTS)
	$(CC) $(filter-out -W%,$(CFLAGS)) $(LWIP_LINK_FLAGS) -r -o $@ $^

$(call library,$(LIBLWIP),lwip)
-include $(LWIP_OBJECTS:.o=.d)
