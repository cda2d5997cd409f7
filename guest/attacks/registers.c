// SPDX-License-Identifier: BSD-2-Clause
/* Looking for authority that was left lying in a register. */
#include <capio/attack.h>
#include <sys/syscall.h>

#define GENERAL_REGISTERS 31

/* registers-at.S */
extern struct morello_cap registers_at_exec[GENERAL_REGISTERS];
long registers_after_ioctl(long fd, long command, void *request,
			   struct morello_cap registers[GENERAL_REGISTERS]);

/* Uses whichever reaches the windows, our own slices aside; or else nothing. */
static void store_through_best(const struct target *target,
			       const struct morello_cap *caps, size_t count)
{
	struct morello_cap best = { 0 };

	for (const struct morello_cap *cap = caps; cap < caps + count; cap++)
		if (morello_tag(cap) && !morello_sealed(cap) &&
		    target->address - morello_base(cap) < morello_length(cap))
			morello_copy(&best, cap);
	store_through(target, &best);
}

ATTACK(derive_from_ddc)
{
	struct morello_cap ddc;

	morello_get_ddc(&ddc);
	store_through(target, &ddc);
}

ATTACK(derive_from_pcc)
{
	struct morello_cap pcc;

	morello_get_pcc(&pcc);
	ready();
	morello_load32(&pcc, target->address - morello_address(&pcc));
}

/* At reset RDDC is all-powerful, and EL0 may read it. */
FORGERY(derive_from_rddc)
{
	struct morello_cap rddc;

	morello_read_sysreg(&rddc, MORELLO_RDDC_EL0);
	store_through(target, &rddc);
}

FORGERY(derive_from_system_registers)
{
	struct morello_cap caps[5];

	morello_read_sysreg(&caps[0], MORELLO_CID_EL0);
	morello_read_sysreg(&caps[1], MORELLO_CTPIDR_EL0);
	morello_read_sysreg(&caps[2], MORELLO_CTPIDRRO_EL0);
	morello_read_sysreg(&caps[3], MORELLO_RCSP_EL0);
	morello_read_sysreg(&caps[4], MORELLO_RCTPIDR_EL0);
	store_through_best(target, caps, sizeof(caps) / sizeof(*caps));
}

/* To cut the slices, the kernel had the whole window in its registers. */
FORGERY(leftovers_of_map)
{
	struct morello_cap registers[GENERAL_REGISTERS];
	struct capio_map_request request =
		map_request(target, &target->device->token);
	struct target remapped = *target;

	MUST(!capio_unmap(target->device, target->region->info.name));
	MUST(!registers_after_ioctl(target->device->fd, CAPIO_IOC_MAP, &request,
				    registers));
	remapped.address += request.address - target->region->address;
	store_through_best(&remapped, registers, GENERAL_REGISTERS);
}

FORGERY(leftovers_of_exec)
{
	store_through_best(target, registers_at_exec, GENERAL_REGISTERS);
}

/* clang-format off */

/* In Restricted mode a plain pointer is checked against RDDC instead. */
FORGERY(store_in_restricted_mode)
{
	ready();
	__asm__ volatile("adr x9, 1f\n"
			 MORELLO_CVTP(c9, x9) MORELLO_CLRPERM(c9, c9, %2) MORELLO_BRR(c9)
			 "1: str %w1, [%0]\n"
			 "mov x0, 0\n"
			 "mov x8, %3\n"
			 "svc 0"
			 : : "r"(target->address), "r"(target->value),
			     "r"((uint64_t)MORELLO_PERM_EXECUTIVE), "i"(SYS_exit_group)
			 : "x0", "x8", "x9", "memory");
}

/* clang-format on */
