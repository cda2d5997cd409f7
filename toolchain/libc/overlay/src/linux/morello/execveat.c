// SPDX-License-Identifier: BSD-2-Clause
#define _GNU_SOURCE
#include <unistd.h>
#include "syscall.h"

int execveat(int folder, const char *path, char *const argv[],
	     char *const envp[], int flags)
{
	return syscall(SYS_execveat, folder, path, argv, envp, flags);
}
