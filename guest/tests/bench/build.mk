# SPDX-License-Identifier: BSD-2-Clause

$(call extra,bin/bench,$(wildcard tests/bench/*.c),$(LIBAPPS) $(LIBCAPIO))
$(call application,round-trips,tests/bench/application/round-trips.c)
