# SPDX-License-Identifier: BSD-2-Clause

$(call purecap-programs,attacks/purecap,$(LIBAPPS) $(LIBCAPIO))
$(call program,bin/list-slices,attacks/list-slices.c,$(LIBCAPIO))

# pack.mk links it with each network driver. Only capabilities may stand in the way of its bugs.
$(call library,$(LIB)/libbuggy-server.a,attacks/server/main.c)
$(O)/obj/attacks/server/main.o: CFLAGS += -fno-stack-protector -U_FORTIFY_SOURCE

ifdef HYBRID
# pack.mk links the same archive with a pack's own attacks.
$(call library,$(LIBATTACK),$(filter-out %/list-slices.c,$(wildcard attacks/*.[cS])) \
	attacks/sweep/attempt.c)
$(call program,bin/attack,,$(call whole,$(LIBATTACK)) $(LIBCAPIO) -e attack_start)

$(call program,bin/sweep,$(wildcard attacks/sweep/*.c),$(LIBCAPIO))
$(call program,bin/hold-canaries,attacks/canaries/main.c)
$(call program,bin/buffer-guard,attacks/guard/main.c,$(LIBCAPIO))
$(call application,hostile,attacks/application/hostile.c)
$(call module,lib/attacks/poke.ko,attacks/module/poke.c,-Werror)
endif
