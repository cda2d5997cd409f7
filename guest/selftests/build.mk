# SPDX-License-Identifier: BSD-2-Clause
# Tests of the kernel's Morello support. See docs/kernel.md.

$(call program,bin/morello-selftest,$(wildcard selftests/*.c) selftests/hold.S)
$(call program,bin/morello-count-tags,selftests/count-tags.S,-nostdlib)

$(O)/obj/selftests/%.o: CFLAGS += -Wno-unused-parameter

$(call test-module,lib/selftests/morello-probe.ko,selftests/module)
