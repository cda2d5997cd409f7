// SPDX-License-Identifier: BSD-2-Clause
/*
 * One CPU stores two capabilities in turn, and the other overwrites half of
 * each with data. Both load what is there: with a tag, it must be one of the two.
 */
#include "bare.h"

#define ROUNDS	    1000000
#define PSCI_CPU_ON 0xc4000003

enum {
	HELD,
	MIXED,
	NEVER_TAGGED
};

extern char _start[];
static struct morello_cap shared, whole[2];
static volatile bool started, mixed;

static void start_other_cpu(void)
{
	register uint64_t x0 __asm__("x0") = PSCI_CPU_ON;
	register uint64_t x1 __asm__("x1") = 1;
	register char *x2 __asm__("x2") = _start;

	__asm__ volatile("hvc 0" : "+r"(x0) : "r"(x1), "r"(x2) : "memory");
	while (!started)
		;
}

static bool load_has_tag(void)
{
	struct morello_cap seen;

	__asm__ volatile("" : : : "memory");
	morello_copy(&seen, &shared);
	if (!morello_tag(&seen))
		return false;
	if (!morello_equal(&seen, &whole[0]) &&
	    !morello_equal(&seen, &whole[1]))
		mixed = true;
	return true;
}

int test(unsigned int cpu)
{
	bool tagged = false;

	while (cpu) {
		started = true;
		*(volatile uint64_t *)&shared.bits[1] = ~0ull;
		load_has_tag();
	}
	morello_get_ddc(&whole[0]);
	morello_derive(&whole[1], &whole[0], 0x1000, 16, MORELLO_PERM_LOAD);
	start_other_cpu();
	for (int i = 0; i < ROUNDS; i++) {
		morello_copy(&shared, &whole[i % 2]);
		tagged |= load_has_tag();
	}
	return mixed ? MIXED : tagged ? HELD : NEVER_TAGGED;
}
