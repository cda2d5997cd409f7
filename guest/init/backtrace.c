// SPDX-License-Identifier: BSD-2-Clause
#include "backtrace.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <unistd.h>

#define EF_AARCH64_CHERI_PURECAP 0x10000
/* A record has the caller's c29, and then the return address. */
#define CAPABILITY_SIZE 16

bool is_purecap(pid_t thread)
{
	Elf64_Ehdr header;
	char path[32];
	bool whole;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/exe", thread);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	whole = read(fd, &header, sizeof(header)) == sizeof(header);
	close(fd);
	return whole && header.e_flags & EF_AARCH64_CHERI_PURECAP;
}

void backtrace_take(struct backtrace *trace, pid_t stopped, unsigned long frame)
{
	trace->depth = 0;
	if (!is_purecap(stopped))
		return;
	while (frame && trace->depth < BACKTRACE_MAX) {
		unsigned long link;

		errno = 0;
		link = ptrace(PTRACE_PEEKDATA, stopped, frame + CAPABILITY_SIZE,
			      0);
		frame = ptrace(PTRACE_PEEKDATA, stopped, frame, 0);
		if (errno || !link)
			return;
		trace->returns[trace->depth++] = link;
	}
}
