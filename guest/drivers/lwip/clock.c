// SPDX-License-Identifier: BSD-2-Clause
/* Time from the processor's counter, which Linux lets a process read. */
#include <capio/lwip.h>
#include <lwip/sys.h>

uint64_t lwip_port_now(void)
{
	uint64_t ticks, hertz;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	__asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
	return ticks / (hertz / 1000);
}

u32_t sys_now(void)
{
	return lwip_port_now();
}
