# SPDX-License-Identifier: BSD-2-Clause

$(call library,$(LIBNET),net/defaults.c)

# lwIP's own files and our port become one object, optimised as a whole.
ifdef PURECAP
$(call library,$(LIBLWIP),net/lwip/purecap/whole.c)
$(O)/obj/net/lwip/%.o: CPPFLAGS += $(LWIP_INCLUDES) -isystem $(LWIP)
$(O)/obj/net/lwip/%.o: CFLAGS += -fno-strict-aliasing
else
LWIP_SOURCES := $(wildcard $(addprefix $(LWIP)/,core/*.c core/ipv4/*.c netif/ethernet.c))
LWIP_OBJECTS := $(LWIP_SOURCES:$(LWIP)/%.c=$(O)/obj/lwip/%.o) \
	$(call objects,$(wildcard net/lwip/*.c))

$(LWIP_OBJECTS): CPPFLAGS += $(LWIP_INCLUDES)
$(LWIP_OBJECTS): CFLAGS += -O3 -flto -fno-strict-aliasing
# Programs are static, and lwIP's many globals are cheaper without a GOT.
$(LWIP_OBJECTS) $(O)/obj/lwip.o: CFLAGS += -fno-pie

$(O)/obj/lwip/%.o: $(LWIP)/%.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(filter-out -W%,$(CFLAGS)) -c -o $@ $<

$(O)/obj/lwip.o: $(LWIP_OBJECTS)
	$(CC) $(filter-out -W%,$(CFLAGS)) -O3 -flto -flto-partition=one -flinker-output=nolto-rel -r -o $@ $^

$(call library,$(LIBLWIP),lwip)
-include $(LWIP_OBJECTS:.o=.d)
endif
