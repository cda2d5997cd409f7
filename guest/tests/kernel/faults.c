// SPDX-License-Identifier: BSD-2-Clause
/* Each kind of capability fault has its own si_code. */
#include <unistd.h>

#include "support.h"

static uint32_t words[2] = { 7, 8 };
static struct morello_cap cap;

static void make_working_cap(void)
{
	make_cap(&cap, words, sizeof(words[0]));
	morello_store32(&cap, 0, 7);
	CHECK_EQUAL(morello_load32(&cap, 0), 7);
}

TEST(tag_fault)
{
	make_working_cap();
	*(volatile uint64_t *)cap.bits = cap.bits[0];
	CHECK_FAULT(morello_load32(&cap, 0), SEGV_CAPTAGERR, words);
}

TEST(seal_fault)
{
	make_working_cap();
	seal_as_sentry(&cap);
	CHECK_FAULT(morello_load32(&cap, 0), SEGV_CAPSEALEDERR, words);
}

TEST(bounds_fault)
{
	make_working_cap();
	CHECK_FAULT(morello_store32(&cap, 4, 0), SEGV_CAPBOUNDSERR, words + 1);
	CHECK_FAULT(morello_load64(&cap, 0), SEGV_CAPBOUNDSERR, words);
	CHECK_FAULT(morello_load8(&cap, -1), SEGV_CAPBOUNDSERR,
		    (uintptr_t)words - 1);
	CHECK_EQUAL(words[1], 8);
}

TEST(permission_fault)
{
	make_working_cap();
	morello_clear_perms(&cap, &cap, MORELLO_PERM_STORE);
	CHECK_FAULT(morello_store32(&cap, 0, 0), SEGV_CAPPERMERR, words);
	CHECK_EQUAL(morello_load32(&cap, 0), 7);
}

TEST(integer_pointers_stop_at_the_end_of_ddc)
{
	CHECK_FAULT(*(volatile char *)(USER_END / 4), SEGV_MAPERR,
		    USER_END / 4);
	CHECK_FAULT(*(volatile char *)USER_END, SEGV_CAPBOUNDSERR, USER_END);
}

TEST(unhandled_fault_kills)
{
	pid_t child;

	make_working_cap();
	child = fork();
	if (!child)
		_exit(morello_load32(&cap, 4));
	CHECK_EQUAL(wait_for(child), -SIGSEGV);
}
