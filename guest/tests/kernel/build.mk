# SPDX-License-Identifier: BSD-2-Clause

# Tests of the kernel's Morello support.
$(call program,bin/morello-selftest,$(wildcard tests/kernel/*.c) tests/kernel/hold.S \
	tests/kernel/purecap-image.S tests/check.c)
$(call program,bin/morello-count-tags,tests/kernel/count-tags.S,-nostdlib)
$(O)/obj/tests/kernel/%.o: CFLAGS += -Wno-unused-parameter

$(call module,lib/selftests/morello-probe.ko,$(wildcard tests/kernel/module/*.[ch]),-Werror)
