// SPDX-License-Identifier: BSD-2-Clause
#include "../subject.h"

#include "../../../libcapio/gate.h"

#include <capio/application.h>
#include <string.h>
#include <sys/syscall.h>

static uint64_t count;
/* A pointer in initialised data, which is right only if it was relocated. */
static uint64_t *volatile counter = &count;
static struct morello_cap cap;

static uint64_t copy(const struct morello_cap *loans)
{
	char bytes[256];
	size_t size = morello_length(&loans[0]);

	capio_copy_from(bytes, &loans[0], 0, size);
	capio_copy_to(&loans[1], 0, bytes, size);
	return size;
}

static uint64_t ask(void)
{
	char text[16] = "from the inside";
	uint64_t result;

	/* It has every permission of DDC, and points into its middle. */
	morello_get_ddc(&cap);
	morello_derive(&cap, &cap, (uintptr_t)text, sizeof(text),
		       MORELLO_PERM_ALL);
	morello_set_address(&cap, &cap, (uintptr_t)text + 5);
	result = capio_ask(7, 8, &cap);
	return memcmp(text, "From the inside", sizeof(text)) ? 0 : result;
}

static uint64_t ask_with_nothing_usable(const struct inbox *inbox)
{
	uint64_t sum = capio_ask(0, 0, NULL) + capio_ask(0, 0, &inbox->ask);

	morello_clear(&cap);
	sum += capio_ask(0, 0, &cap);
	morello_get_ddc(&cap);
	((volatile uint64_t *)cap.bits)[0] = cap.bits[0];
	return sum + capio_ask(0, 0, &cap);
}

static uint64_t ask_for_long(const struct morello_cap *loans)
{
	uint64_t rounds = 0;
	double halves = 0;

	do {
		for (volatile int i = 0; i < 1000; i++)
			;
		morello_store64(&loans[0], 0, ++rounds);
		halves += 0.5;
	} while (capio_ask(0, 0, NULL));
	return halves * 2 == rounds && morello_load64(&loans[0], 0) == rounds;
}

static uint64_t system_call(void)
{
	register long x0 __asm__("x0"), x8 __asm__("x8") = SYS_getpid;

	__asm__ volatile("svc #0" : "=r"(x0) : "r"(x8));
	return x0;
}

/* clang-format off */
static void misbehave(enum order order, const struct inbox *inbox)
{
	switch (order) {
	case SPIN:
		for (;;)
			;
	case READ_PAST_LOAN:
		morello_load8(inbox->loans, morello_length(inbox->loans));
		break;
	case WRITE_LOAN:
		morello_store8(inbox->loans, 0, 0);
		break;
	case LOAD_CAPABILITY_FROM_LOAN:
		__asm__ volatile(MORELLO_LDR(c9, %0, 0) MORELLO_ALDRC(c9, c9, xzr) MORELLO_ALDR8(x9, c9, xzr)
				 : : "r"(inbox->loans) : "x9");
		break;
	case OVERFLOW_STACK:
		__asm__ volatile("1: str xzr, [sp, #-256]!\n b 1b");
		break;
	case WRITE_CODE:
		*(volatile uint32_t *)capio_main = 0;
		break;
	case RUN_DATA:
		((void (*)(void))&count)();
		break;
	case MISALIGN_STACK:
		__asm__ volatile("sub sp, sp, #4\n str xzr, [sp]");
		break;
	case BREAK:
		__asm__ volatile("brk #0");
		break;
	case WRITE_RDDC:
		morello_write_sysreg(MORELLO_RDDC_EL0, &cap);
		break;
	case FAULT_IN_C64:
		__asm__ volatile(MORELLO_BX4 "udf #0");
		break;
	case BRANCH_TO_FORGED_ENTRY:
		memcpy(&cap, &inbox->leave, sizeof(cap));
		__asm__ volatile(MORELLO_LDR(c9, %0, 0) MORELLO_BR(c9) : : "r"(&cap) : "memory");
		break;
	case BRANCH_INTO_ENTRY:
		morello_set_address(&cap, &inbox->leave, morello_address(&inbox->leave) + 4);
		__asm__ volatile(MORELLO_LDR(c9, %0, 0) MORELLO_BR(c9) : : "r"(&cap) : "memory");
		break;
	case RETURN_TO_ENTRY:
		__asm__ volatile(MORELLO_LDR(c30, %0, 0) MORELLO_BR(c30) : : "r"(&inbox->ask));
		break;
	default:
		break;
	}
}
/* clang-format on */

uint64_t capio_main(uint64_t order, const struct morello_cap *loans)
{
	const struct inbox *inbox = (void *)((char *)loans - INBOX_LOANS);
	uint64_t tags = 0;

	switch (order) {
	case COUNT:
		return ++*counter;
	case COPY:
		return copy(loans);
	case TAGGED_LOANS:
		for (size_t i = 0; i < CAPIO_MAX_LOANS; i++)
			tags += morello_tag(&loans[i]);
		return tags;
	case ASK:
		return ask();
	case ASK_WITH_LOAN:
		return capio_ask(0, 0, &loans[0]);
	case ASK_WITH_NOTHING_USABLE:
		return ask_with_nothing_usable(inbox);
	case ASK_FOR_LONG:
		return ask_for_long(loans);
	case SYSTEM_CALL:
		return system_call();
	}
	misbehave(order, inbox);
	return 0;
}
