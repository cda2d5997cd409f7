# SPDX-License-Identifier: BSD-2-Clause

SOCKET_SOURCES := $(wildcard net/sockets/*.c)

$(SOCKET_WRAPS): net/sockets/aliases.awk $(call objects,$(SOCKET_SOURCES))
	@mkdir -p $(@D)
	$(CROSS_COMPILE)nm -A --quiet $(filter %.o,$^) $$($(CC) -print-file-name=libc.a) | awk -f $< > $@

$(call library,$(LIBSOCKETS),$(SOCKET_SOURCES))
$(LIBSOCKETS): | $(SOCKET_WRAPS)
$(O)/obj/net/sockets/%.o: CPPFLAGS += $(LWIP_INCLUDES)
$(O)/obj/net/sockets/%.o: CFLAGS += -fno-pie
