// SPDX-License-Identifier: BSD-2-Clause
#include "libc.h"

/* For a library's own thread, which must not keep the process alive. */
int __is_last_thread(void)
{
	return !*(volatile int *)&libc.threads_minus_1;
}
