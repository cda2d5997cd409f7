// SPDX-License-Identifier: BSD-2-Clause
/* What a process starts with. */
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "hold.h"

#define LOADS                                                              \
	(MORELLO_PERM_GLOBAL | MORELLO_PERM_LOAD | MORELLO_PERM_LOAD_CAP | \
	 MORELLO_PERM_MUTABLE_LOAD)

TEST(roots_end_below_the_windows)
{
	struct morello_cap ddc, pcc;

	morello_get_ddc(&ddc);
	CHECK(morello_tag(&ddc));
	CHECK_EQUAL(morello_base(&ddc), 0);
	CHECK_EQUAL(morello_length(&ddc), USER_END);
	CHECK_EQUAL(morello_perms(&ddc), LOADS | MORELLO_PERM_STORE |
						 MORELLO_PERM_STORE_CAP |
						 MORELLO_PERM_STORE_LOCAL_CAP);

	morello_get_pcc(&pcc);
	CHECK(morello_tag(&pcc));
	CHECK_EQUAL(morello_base(&pcc), 0);
	CHECK_EQUAL(morello_length(&pcc), USER_END);
	CHECK_EQUAL(morello_perms(&pcc),
		    LOADS | MORELLO_PERM_EXECUTE | MORELLO_PERM_EXECUTIVE);
}

#define CHECK_NULL(sysreg)                            \
	do {                                          \
		struct morello_cap cap, null = { 0 }; \
                                                      \
		morello_read_sysreg(&cap, sysreg);    \
		CHECK(morello_equal(&cap, &null));    \
	} while (0)

/* The control is a neighbour on the same CPU that fills those registers. */
TEST(other_registers_are_null_on_every_cpu)
{
	cpu_set_t allowed, one;

	CHECK_EQUAL(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	for (int cpu = 0; cpu < CPU_COUNT(&allowed); cpu++) {
		struct morello_cap ctpidr;
		pid_t neighbour;

		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		CHECK_EQUAL(sched_setaffinity(0, sizeof(one), &one), 0);
		CHECK_EQUAL(sched_getcpu(), cpu);

		neighbour = fork();
		if (!neighbour) {
			hold_check(hold_prepare(1));
			_exit(0);
		}
		CHECK_EQUAL(wait_for(neighbour), 0);

		CHECK_NULL(MORELLO_CID_EL0);
		CHECK_NULL(MORELLO_CTPIDRRO_EL0);
		CHECK_NULL(MORELLO_RCSP_EL0);
		CHECK_NULL(MORELLO_RCTPIDR_EL0);
		CHECK_NULL(MORELLO_RDDC_EL0);
		morello_read_sysreg(&ctpidr, MORELLO_CTPIDR_EL0);
		CHECK(!morello_tag(&ctpidr));
	}
}

TEST(exec_leaves_only_ddc_and_pcc)
{
	static char *const argv[] = { "/bin/morello-count-tags", NULL };
	pid_t child = fork();

	if (!child) {
		struct hold *hold = hold_prepare(1);

		hold_set(hold, 8, SYS_execve);
		hold_set(hold, 0, (uintptr_t)argv[0]);
		hold_set(hold, 1, (uintptr_t)argv);
		hold_set(hold, 2, 0);
		hold_across_syscall(&hold->regs);
		_exit(127);
	}
	CHECK_EQUAL(wait_for(child), 1 /* DDC */);
}

/* The vDSO reads CNTVCT_EL0, which by default takes the System permission. */
TEST(clock_is_readable_without_system_permission)
{
	struct timespec before, after;

	CHECK_EQUAL(clock_gettime(CLOCK_MONOTONIC, &before), 0);
	usleep(1000);
	CHECK_EQUAL(clock_gettime(CLOCK_MONOTONIC, &after), 0);
	CHECK(after.tv_sec > before.tv_sec || after.tv_nsec > before.tv_nsec);
}
