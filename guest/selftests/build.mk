# SPDX-License-Identifier: BSD-2-Clause
# Tests of the kernel's Morello support. See docs/kernel.md.

$(call program,bin/morello-selftest,$(wildcard selftests/*.c) selftests/hold.S)
$(call program,bin/morello-count-tags,selftests/count-tags.S,-nostdlib)

$(O)/obj/selftests/%.o: CFLAGS += -Wno-unused-parameter

SELFTEST_MODULE := $(O)/selftest-module
SELFTEST_LINKS := $(addprefix $(SELFTEST_MODULE)/,$(notdir $(wildcard selftests/module/*)))

$(SELFTEST_LINKS): $(SELFTEST_MODULE)/%: selftests/module/%
	@mkdir -p $(@D)
	ln -sf $(abspath $<) $@

# Kept out of lib/modules: only the tests load it.
.PHONY: selftest-module
all: selftest-module
selftest-module: MAKEOVERRIDES :=
selftest-module: $(SELFTEST_LINKS)
	env -u O $(MAKE) -C $(KDIR) M=$(SELFTEST_MODULE) ARCH=arm64 \
		CROSS_COMPILE=$(CROSS_COMPILE) modules
	install -D -m 644 -t $(ROOTFS)/lib/selftests $(SELFTEST_MODULE)/morello-probe.ko
