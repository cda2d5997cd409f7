# SPDX-License-Identifier: BSD-2-Clause

ifdef HYBRID
SOCKET_SOURCES := $(wildcard net/sockets/*.c)
SOCKET_CALLS := $(shell sed -n 's/^WRAP.[a-z_]*, \([a-z_0-9]*\),.*/\1/p' $(SOCKET_SOURCES))

$(SOCKET_WRAPS): net/sockets/aliases.awk $(SOCKET_SOURCES)
	@mkdir -p $(@D)
	$(CROSS_COMPILE)nm -A --quiet $$($(CC) -print-file-name=libc.a) | \
		awk -v calls='$(SOCKET_CALLS)' -f $< > $@

$(call library,$(LIBSOCKETS),$(SOCKET_SOURCES))
$(LIBSOCKETS): | $(SOCKET_WRAPS)
$(O)/obj/net/sockets/%.o: CPPFLAGS += $(LWIP_INCLUDES)
$(O)/obj/net/sockets/%.o: CFLAGS += -fno-pie
endif
