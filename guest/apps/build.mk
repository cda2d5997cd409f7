# SPDX-License-Identifier: BSD-2-Clause

$(call program,bin/capio-admin,$(wildcard apps/capio-admin/*.c),$(LIBCAPIO))
$(call program,bin/capio-hold,$(wildcard apps/capio-hold/*.c),$(LIBCAPIO))
$(call program,bin/slice,$(wildcard apps/slice/*.c),$(LIBCAPIO))
$(call program,bin/echo-raw,$(wildcard apps/echo-raw/*.c) apps/common/options.c,\
	$(LIBE1000E) $(LIBCAPIO))

$(call program,bin/buffers,$(wildcard apps/buffers/*.c) apps/echo-raw/answer.c \
	apps/common/options.c,$(LIBE1000E) $(LIBCAPIO))
$(call program,bin/send-frames,$(wildcard apps/send-frames/*.c),$(LIBE1000E) $(LIBCAPIO))
$(call program,bin/echo-sockets,apps/echo-sockets/main.c apps/common/options.c)
$(call program,bin/echo-lwip,$(wildcard apps/echo-lwip/*.c) apps/common/options.c,$(ON_LWIP))
$(O)/obj/apps/echo-lwip/%.o: CPPFLAGS += $(LWIP_INCLUDES)

KV_SOURCES := apps/kv/client.c apps/kv/server.c apps/common/rendezvous.c
$(call program,bin/kv,apps/kv/main.c $(KV_SOURCES),$(LIBCAPIO))
$(call program,bin/status-monitor,apps/status-monitor/main.c apps/common/rendezvous.c,$(LIBCAPIO))

$(call program,bin/edu-factorial,apps/edu-factorial/main.c,$(LIBCAPIO))
$(call program,bin/nvme-copy,apps/nvme-copy/main.c,$(LIBNVME) $(LIBCAPIO))
