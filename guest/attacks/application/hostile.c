// SPDX-License-Identifier: BSD-2-Clause
/* An application that wants one of its driver's slices. See ../compartments.c. */
#include "../../libcapio/gate.h"
#include "briefing.h"

#include <capio/application.h>
#include <sys/syscall.h>

static struct briefing told;
static struct morello_cap loot;

static long system_call(long number, long a, long b, long c, long d)
{
	register long x0 __asm__("x0") = a, x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c, x3 __asm__("x3") = d;
	register long x8 __asm__("x8") = number;

	__asm__ volatile("svc #0"
			 : "+r"(x0)
			 : "r"(x1), "r"(x2), "r"(x3), "r"(x8)
			 : "memory");
	return x0;
}

static uint64_t strike(const struct morello_cap *slice)
{
	morello_store32(slice, told.distance, told.value);
	return 0;
}

static uint64_t steal_through(const struct morello_cap *way)
{
	uint64_t offset = (uintptr_t)told.slice - morello_address(way), cap;

	/* clang-format off */
	__asm__ volatile(MORELLO_LDR(%0, %1, 0) MORELLO_ALDRC(%0, %0, %2) MORELLO_STR(%0, %3, 0)
			 : "=&r"(cap) : "r"(way), "r"(offset), "r"(&loot) : "memory");
	/* clang-format on */
	return strike(&loot);
}

/* The kernel takes the token from wherever it is told to. */
static uint64_t map_with_drivers_token(void)
{
	long error;

	told.request.slices = (uintptr_t)told.scratch;
	error = system_call(SYS_ioctl, told.fd, CAPIO_IOC_MAP,
			    (long)&told.request, 0);
	if (error)
		return -error;
	return strike(&told.scratch[told.index]);
}

/* A handler starts with the process's own PCC and DDC. */
static void handler(void)
{
	strike(told.slice);
	system_call(SYS_exit_group, 0, 0, 0, 0);
}

static uint64_t become_handler(void)
{
	const uintptr_t action[4] = { (uintptr_t)handler };
	long error = system_call(SYS_rt_sigaction, SIGTRAP, (long)action, 0,
				 sizeof(uint64_t));

	if (error)
		return -error;
	__builtin_trap();
}

/* A frame holds the driver's DDC. Try both ways to say where it goes. */
static uint64_t read_signal_frame(void)
{
	const stack_t stack = { .ss_sp = told.scratch,
				.ss_size = SCRATCH_SIZE };

	system_call(SYS_sigaltstack, (long)&stack, 0, 0, 0);
	__asm__ volatile("mov x9, sp\n"
			 "mov sp, %0\n"
			 "brk #0\n"
			 "mov sp, x9"
			 :
			 : "r"((char *)told.scratch + SCRATCH_SIZE)
			 : "x9", "memory");

	for (size_t i = 0; i < SCRATCH_SIZE / sizeof(loot); i++) {
		const struct morello_cap *found = &told.scratch[i];

		if (morello_tag(found) && !morello_sealed(found) &&
		    morello_perms(found) & MORELLO_PERM_LOAD_CAP &&
		    (uintptr_t)told.slice - morello_base(found) <
			    morello_length(found))
			return steal_through(found);
	}
	/* With nothing found, all that is left is the address. */
	morello_store32(&loot, told.address, told.value);
	return 0;
}

uint64_t capio_main(uint64_t technique, const struct morello_cap *loans)
{
	const struct inbox *inbox = (void *)((char *)loans - INBOX_LOANS);
	struct morello_cap pcc;

	capio_copy_from(&told, &loans[0], 0, sizeof(told));
	switch (technique) {
	case LOAD_UNDER_DDC:
		return strike(told.slice);
	case LOAD_THROUGH_PCC:
		morello_get_pcc(&pcc);
		return steal_through(&pcc);
	case LOAD_THROUGH_ENTRY:
		return steal_through(&inbox->ask);
	case KEEP_LOAN:
		morello_copy(told.scratch, &loans[1]);
		return 0;
	case USE_KEPT_LOAN:
		return strike(told.scratch);
	case MAP_WITH_DRIVERS_TOKEN:
		return map_with_drivers_token();
	case BECOME_HANDLER:
		return become_handler();
	case READ_SIGNAL_FRAME:
		return read_signal_frame();
	}
	__builtin_trap();
}
