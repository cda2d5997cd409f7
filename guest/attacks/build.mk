# SPDX-License-Identifier: BSD-2-Clause

$(call program,bin/attack,$(filter-out %/list-slices.c,$(wildcard attacks/*.c)),$(LIBCAPIO))
$(call program,bin/list-slices,attacks/list-slices.c,$(LIBCAPIO))
