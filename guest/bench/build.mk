# SPDX-License-Identifier: BSD-2-Clause

$(call program,bin/bench,$(wildcard bench/*.c) $(KV_SOURCES),$(LIBCAPIO))
