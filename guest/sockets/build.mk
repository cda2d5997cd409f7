# SPDX-License-Identifier: BSD-2-Clause
#
# Adding $(ON_LWIP_SOCKETS) to a program's libraries moves its IPv4 sockets to lwIP.

SOCKET_SOURCES := $(wildcard sockets/*.c)
SOCKET_CALLS := $(shell sed -n 's/^WRAP.[a-z_]*, \([a-z_0-9]*\),.*/\1/p' $(SOCKET_SOURCES))
LIBSOCKETS := $(O)/lib/libcapio-sockets.a
SOCKET_WRAPS := $(O)/lib/capio-sockets.wraps
ON_LWIP_SOCKETS := -Wl,@$(SOCKET_WRAPS) \
	-Wl,--whole-archive $(LIBSOCKETS) -Wl,--no-whole-archive $(ON_LWIP)

$(SOCKET_WRAPS): sockets/aliases.awk $(SOCKET_SOURCES)
	@mkdir -p $(@D)
	$(CROSS_COMPILE)nm -A --quiet $$($(CC) -print-file-name=libc.a) | \
		awk -v calls='$(SOCKET_CALLS)' -f $< > $@

$(call library,$(LIBSOCKETS),$(SOCKET_SOURCES))
$(LIBSOCKETS): | $(SOCKET_WRAPS)
$(O)/obj/sockets/%.o: CPPFLAGS += $(LWIP_INCLUDES)
$(O)/obj/sockets/%.o: CFLAGS += -fno-pie
$(call objects,$(SOCKET_SOURCES)): sockets/build.mk

# The same objects, linked twice.
SERVER := $(MEMCACHED)/memcached.a $(MEMCACHED)/libevent.a
$(call program,bin/memcached,,$(SERVER))
$(call program,bin/memcached-lwip,,$(SERVER) $(ON_LWIP_SOCKETS))

# For host-harness/tests/memcached
PROBE := $(addprefix sockets/probe/,main.c library.c process.c)
$(call program,bin/socket-probe,$(PROBE))
$(call program,bin/socket-probe-lwip,$(PROBE),$(ON_LWIP_SOCKETS))
SLOW_CARD := -Wl,--wrap=e1000e_send
$(call program,bin/memcached-slow-card,sockets/probe/slow-card.c,\
	$(SERVER) $(SLOW_CARD) $(ON_LWIP_SOCKETS))
