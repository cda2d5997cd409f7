# SPDX-License-Identifier: BSD-2-Clause

FUZZ_SHARED := fuzz/chance.c fuzz/tally.c

$(call program,bin/fuzz,fuzz/main.c fuzz/requests.c fuzz/capabilities.c fuzz/accesses.c \
	fuzz/faults.c $(wildcard fuzz/sharing/*.c) sweep/attempt.c $(FUZZ_SHARED),$(LIBCAPIO))
$(call program,bin/kill-driver,fuzz/kill-driver.c $(FUZZ_SHARED))
$(call program,bin/hold-canaries,fuzz/hold-canaries.c)
$(call data,bin/memory-census,fuzz/memory-census)
