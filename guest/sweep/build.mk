# SPDX-License-Identifier: BSD-2-Clause

$(call program,bin/sweep,$(wildcard sweep/*.c),$(LIBCAPIO))
