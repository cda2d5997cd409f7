// SPDX-License-Identifier: BSD-2-Clause
/* Time from the processor's counter, which Linux lets a process read. */
#include <capio/lwip.h>
#include <lwip/sys.h>

static uint64_t ticks_a_millisecond;

/* Once only: without the System permission, this read traps to the kernel. */
static __attribute__((constructor)) void read_frequency(void)
{
	uint64_t hertz;

	__asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
	ticks_a_millisecond = hertz / 1000;
}

uint64_t lwip_port_now(void)
{
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks / ticks_a_millisecond;
}

u32_t sys_now(void)
{
	return lwip_port_now();
}
