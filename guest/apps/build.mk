# SPDX-License-Identifier: BSD-2-Clause

$(call program,bin/capio-admin,$(wildcard apps/capio-admin/*.c),$(LIBCAPIO))
$(call program,bin/capio-hold,$(wildcard apps/capio-hold/*.c),$(LIBCAPIO))
$(call program,bin/echo-raw,$(wildcard apps/echo-raw/*.c),$(LIBE1000E) $(LIBCAPIO))
