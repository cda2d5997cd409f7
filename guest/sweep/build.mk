# SPDX-License-Identifier: BSD-2-Clause

$(call program,bin/sweep,$(wildcard sweep/*.c),$(LIBCAPIO))
$(call program,bin/try-hazards,sweep/hazards/main.c sweep/attempt.c,$(LIBCAPIO))
