# SPDX-License-Identifier: BSD-2-Clause

# What several programs share, those of packs too.
$(call library,$(LIBAPPS),$(wildcard apps/common/*.c) apps/kv/client.c apps/kv/server.c)

$(foreach name,capio-admin capio-hold slice echo-sockets,\
	$(call program,bin/$(name),$(wildcard apps/$(name)/*.c),$(LIBAPPS) $(LIBCAPIO)))
$(call extra,bin/capio-replay,apps/capio-replay/main.c,$(LIBCAPIO))
$(call program,bin/kv,apps/kv/main.c,$(LIBAPPS) $(LIBCAPIO))

# pack.mk links these with each network driver.
$(call library,$(LIB)/libecho-raw.a,apps/echo-raw/main.c)
$(call library,$(LIB)/libecho-lwip.a,$(wildcard apps/echo-lwip/*.c))
$(O)/obj/apps/echo-lwip/%.o: CPPFLAGS += $(LWIP_INCLUDES)
$(call copy,$(LIB)/memcached.a,$(MEMCACHED)/memcached.a)
$(call copy,$(LIB)/libevent.a,$(MEMCACHED)/libevent.a)

# The same objects, on Linux's sockets.
$(call extra,bin/memcached,,$(LIB)/memcached.a $(LIB)/libevent.a)

# The raw echo, for a driver on plain pointers.
ifdef HYBRID
$(call library,$(LIB)/libecho-plain.a,unchecked/apps/echo-raw/main.c)
endif
