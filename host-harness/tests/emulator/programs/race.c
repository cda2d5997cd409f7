// SPDX-License-Identifier: BSD-2-Clause
/*
 * One CPU stores two capabilities in turn. The other overwrites parts of them,
 * with data stores and with DMA. Both load what is there: with a tag, it must be
 * one of the two. The DMA is the edu device's MSI, which it writes at once.
 */
#include "bare.h"

#define LOADS		100000000
#define LOADS_PER_WRITE 8
#define STORES_PER_DMA	8
#define PSCI_CPU_ON	0xc4000003
#define MSI		(CONFIG + 0x40)
#define STORED_DATA	0x5a5a5a5a5a5a5a5a
#define DMA_DATA	0xd3a

enum {
	HELD,
	MIXED,
	NOT_RACED
};

struct sightings {
	uint64_t loads, whole, stored, dma, mixed;
} __attribute__((aligned(4096)));

extern char _start[];
static struct morello_cap shared __attribute__((aligned(4096))), whole[2];
static struct sightings seen[2];
static volatile bool started, stop, stopped;

static void start_other_cpu(void)
{
	register uint64_t x0 __asm__("x0") = PSCI_CPU_ON;
	register uint64_t x1 __asm__("x1") = 1;
	register char *x2 __asm__("x2") = _start;

	__asm__ volatile("hvc 0" : "+r"(x0) : "r"(x1), "r"(x2) : "memory");
	while (!started)
		;
}

static void print(const char *text)
{
	register uint64_t x0 __asm__("x0") = 4; /* semihosting's SYS_WRITE0 */
	register const char *x1 __asm__("x1") = text;

	__asm__ volatile("hlt 0xf000" : "+r"(x0) : "r"(x1) : "memory");
}

static void print_count(uint64_t count, const char *what)
{
	static char text[21];
	char *digit = &text[20];

	do
		*--digit = '0' + count % 10;
	while (count /= 10);
	print(digit);
	print(what);
}

static bool is_whole(uint64_t low, uint64_t high, const struct morello_cap *cap)
{
	return low == cap->bits[0] && high == cap->bits[1];
}

static void look(struct sightings *mine)
{
	for (int i = 0; i < LOADS_PER_WRITE; i++) {
		uint64_t low, high, tag;

		/* clang-format off */
		__asm__ volatile(MORELLO_LDR(%0, %3, 0)
				 MORELLO_GCTAG(%2, %0)
				 MORELLO_INSN2(0xc2c15000, %1, %0) /* CFHI */
				 : "=&r"(low), "=r"(high), "=r"(tag)
				 : "r"(&shared) : "memory");
		/* clang-format on */
		if (!tag) {
			mine->stored += high == STORED_DATA;
			mine->dma += (uint32_t)low == DMA_DATA;
		} else if (is_whole(low, high, &whole[0]) ||
			   is_whole(low, high, &whole[1])) {
			mine->whole++;
		} else {
			mine->mixed++;
		}
	}
	mine->loads += LOADS_PER_WRITE;
}

static void overwrite(void)
{
	enable_device();
	REG(32, MSI + 4) = (uintptr_t)&shared;
	REG(16, MSI + 12) = DMA_DATA;
	REG(16, MSI + 2) = 1;
	started = true;
	for (unsigned int i = 0; !stop; i++) {
		if (i % STORES_PER_DMA)
			REG(64, &shared.bits[1]) = STORED_DATA;
		else
			REG(32, BAR + 0x60) = 1; /* raise the interrupt */
		look(&seen[1]);
	}
	barrier();
	stopped = true;
	for (;;)
		__asm__ volatile("wfi");
}

#define TOTAL(field) (seen[0].field + seen[1].field)

int test(unsigned int cpu)
{
	if (cpu)
		overwrite();
	morello_get_ddc(&whole[0]);
	morello_derive(&whole[1], &whole[0], 0x1000, 16, MORELLO_PERM_LOAD);
	start_other_cpu();
	for (unsigned int i = 0;
	     i % 4096 || (TOTAL(loads) < LOADS && !TOTAL(mixed)); i++) {
		morello_copy(&shared, &whole[i % 2]);
		look(&seen[0]);
	}
	stop = true;
	while (!stopped)
		;
	barrier();

	print_count(TOTAL(loads), " loads: ");
	print_count(TOTAL(whole), " whole, ");
	print_count(TOTAL(stored), " after a data store, ");
	print_count(TOTAL(dma), " after DMA, ");
	print_count(TOTAL(mixed), " mixed with a tag\n");
	if (TOTAL(mixed))
		return MIXED;
	/* Each CPU must have seen what only the other writes. */
	return seen[0].stored && seen[0].dma && seen[1].whole ? HELD :
								NOT_RACED;
}
