# SPDX-License-Identifier: BSD-2-Clause

# What pack.mk does not find by its place.

# The same echo server and driver on plain pointers, to measure what slices cost.
ifdef HYBRID
$(call extra,bin/echo-plain,unchecked/driver/e1000e.c driver/acknowledge.bpf.c,\
	$(call whole,$(LIB)/libecho-plain.a) $(LIBAPPS) $(LIBCAPIO))
endif

$(call application,echo,apps/echo-compartment/applications/echo.c)
$(call application,hold,apps/echo-compartment/applications/hold.c)
