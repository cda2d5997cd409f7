# SPDX-License-Identifier: BSD-2-Clause

# What pack.mk does not find by its place.

# The same echo server and driver on plain pointers, to measure what slices cost.
ifdef HYBRID
$(call extra,bin/echo-plain,plain/e1000e.c plain/pointers.c driver/handler.c driver/acknowledge.bpf.c,\
	$(call whole,$(LIB)/libecho-raw.a) $(LIBAPPS) $(LIBCAPIO))
endif

$(call application,echo,apps/echo-compartment/applications/echo.c,$(LIBAPPS))
$(call application,hold,apps/echo-compartment/applications/hold.c)
