# SPDX-License-Identifier: BSD-2-Clause

$(call library,$(LIBE1000E),$(wildcard drivers/e1000e/*.c))
