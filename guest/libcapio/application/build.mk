# SPDX-License-Identifier: BSD-2-Clause

# What an application in a compartment is linked with.
$(call library,$(LIBAPPLICATION),$(wildcard libcapio/application/*.[cS]))
$(call copy,$(LIB)/application.ld,libcapio/application/application.ld)

# Or the compiler would turn memset()'s loop into a call of memset().
$(O)/obj/libcapio/application/string.o: CFLAGS += -ffreestanding -fno-tree-loop-distribute-patterns
