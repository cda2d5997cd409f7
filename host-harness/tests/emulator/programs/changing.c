// SPDX-License-Identifier: BSD-2-Clause
/*
 * For each byte from the serial line it answers with its state. A digit first
 * changes that: a function's code, a word, two tags and a register of edu.
 */
#include "bare.h"

#define UART	   0x9000000
#define UART_FLAGS 0x18
#define UART_EMPTY 0x10
#define FUNCTION   0x40400000ul
#define WORD	   0x40500000ul
#define SLOTS	   0x40600000ul
#define INVERTER   (BAR + 4)

/* No byte of the slots ever changes. */
static void change(uint32_t number)
{
	REG(32, FUNCTION) = 0x52800000 | number << 5; /* mov w0, #number */
	REG(32, FUNCTION + 4) = 0xd65f03c0;	      /* ret */
	__asm__ volatile("dsb sy; ic iallu; dsb sy; isb" ::: "memory");
	REG(32, WORD) = number;
	for (int i = 0; i < 2; i++) {
		REG(64, SLOTS + 16 * i) = 0;
		if (number >> i & 1)
			set_tag((void *)(SLOTS + 16 * i));
	}
	REG(32, INVERTER) = number;
}

int test(unsigned int cpu)
{
	enable_device();
	for (;;) {
		uint8_t byte;

		while (REG(32, UART + UART_FLAGS) & UART_EMPTY)
			;
		byte = REG(32, UART);
		if (byte >= '0' && byte <= '3')
			change(byte - '0');
		REG(32, UART) = ((int (*)(void))FUNCTION)();
		REG(32, UART) = REG(32, WORD);
		REG(32, UART) = tags_of((void *)SLOTS, 2);
		REG(32, UART) = ~REG(32, INVERTER);
	}
}
