// SPDX-License-Identifier: BSD-2-Clause
#include "bounds.h"

__attribute__((noinline)) static void *caller(void)
{
	return __builtin_return_address(0);
}

int main(void)
{
	static void *(*stored)(void) = caller;

	CHECK(cheri_is_sentry(OPAQUE(caller)));
	CHECK(cheri_is_sentry(OPAQUE(stored)));
	CHECK(cheri_is_sentry(caller()));
	return *(volatile char *)caller; // FAULT: seal
}
