# SPDX-License-Identifier: BSD-2-Clause
#
# Adding $(ON_LWIP_SOCKETS) to a program's libraries moves its IPv4 sockets to lwIP.

SOCKET_SOURCES := $(wildcard sockets/*.c)
SOCKET_CALLS := $(shell sed -n 's/^WRAP.[a-z_]*, \([a-z_0-9]*\),.*/\1/p' $(SOCKET_SOURCES))
LIBSOCKETS := $(O)/lib/libsockets.a
ON_LWIP_SOCKETS := $(SOCKET_CALLS:%=-Wl,--wrap=%) \
	-Wl,--whole-archive $(LIBSOCKETS) -Wl,--no-whole-archive $(ON_LWIP)

$(call library,$(LIBSOCKETS),$(SOCKET_SOURCES))
$(O)/obj/sockets/%.o: CPPFLAGS += $(LWIP_INCLUDES)

# The same objects, linked twice.
SERVER := $(MEMCACHED)/memcached.a $(MEMCACHED)/libevent.a
$(call program,bin/memcached,,$(SERVER))
$(call program,bin/memcached-lwip,,$(SERVER) $(ON_LWIP_SOCKETS))

# For host-harness/tests/memcached
$(call program,bin/socket-probe,sockets/probe/main.c)
$(call program,bin/socket-probe-lwip,sockets/probe/main.c,$(ON_LWIP_SOCKETS))
SLOW_CARD := -Wl,--wrap=e1000e_send
$(call program,bin/memcached-slow-card,sockets/probe/slow-card.c,\
	$(SERVER) $(SLOW_CARD) $(ON_LWIP_SOCKETS))
