# SPDX-License-Identifier: BSD-2-Clause

$(call library,$(LIBCAPIO),$(wildcard libcapio/*.c libcapio/*.S))
