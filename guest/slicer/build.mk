# SPDX-License-Identifier: GPL-2.0-only

$(call module,lib/modules/capio.ko,$(wildcard slicer/*/*.[ch]),-Werror \
	$(addprefix -I$(CURDIR)/,include slicer slicer/include slicer/linux))

# What a stub may call.
$(call copy,$(LIB)/capio.symvers,$(O)/modules/capio/Module.symvers)
$(O)/modules/capio/Module.symvers: lib/modules/capio.ko ;
