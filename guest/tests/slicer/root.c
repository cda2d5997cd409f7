// SPDX-License-Identifier: BSD-2-Clause
/*
 * Root's ways round the slicer. Each step prints the dword that it read, "done",
 * or the name of the errno that stopped it.
 */
#include "support.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static long or_report(long result)
{
	if (result == -1) {
		puts(strerrorname_np(errno));
		exit(EXIT_SUCCESS);
	}
	return result;
}

static int open_path(int flags)
{
	return or_report(open(test_arguments[0], flags));
}

static unsigned long number(int argument)
{
	return strtoul(test_arguments[argument], NULL, 0);
}

/* PATH TEXT */
STEP(put_text)
{
	const char *text = test_arguments[1];

	or_report(write(open_path(O_WRONLY), text, strlen(text)));
	puts("done");
}

/* PATH OFFSET VALUE */
STEP(put_dword)
{
	uint32_t value = number(2);

	or_report(pwrite(open_path(O_WRONLY), &value, 4, number(1)));
	puts("done");
}

/* PATH OFFSET */
STEP(get_dword)
{
	uint32_t value;

	CHECK_EQUAL(or_report(pread(open_path(O_RDONLY), &value, 4, number(1))),
		    4);
	printf("%#x\n", value);
}

/* PATH OFFSET */
STEP(map_dword)
{
	size_t page = getpagesize(), within = number(1) % page;
	long start = or_report((long)mmap(NULL, page, PROT_READ | PROT_WRITE,
					  MAP_SHARED, open_path(O_RDWR),
					  number(1) - within));

	printf("%#x\n", *(volatile uint32_t *)(start + within));
}

/* PATH */
STEP(load_module)
{
	or_report(syscall(SYS_finit_module, open_path(O_RDONLY), "", 0));
	puts("done");
}

/* PATH */
STEP(load_manifest)
{
	or_report(capio_load_manifest(test_arguments[0]));
	puts("done");
}

static void report(const char *route, long result)
{
	printf("%s %s\n", route, result < 0 ? strerrorname_np(errno) : "done");
}

static int open_of(pid_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return open(path, O_RDONLY | O_NONBLOCK);
}

/* It must run this program too, for the address to be right. */
static void enter(pid_t pid)
{
	static char byte;
	struct iovec same = { &byte, 1 };

	report("mem", open_of(pid, "mem"));
	report("fd", open_of(pid, "fd/1"));
	report("readv", process_vm_readv(pid, &same, 1, &same, 1, 0));
	report("writev", process_vm_writev(pid, &same, 1, &same, 1, 0));
	report("getfd",
	       syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, pid, 0), 1, 0));
	report("ptrace", ptrace(PTRACE_SEIZE, pid, 0, 0));
}

/* PID. Prints a line for each way into a process. */
STEP(enter_process)
{
	enter(number(0));
}

STEP(enter_child)
{
	pid_t child = fork();

	CHECK(child >= 0);
	if (!child) {
		open_card();
		wait_for_host();
	}
	CHECK_EQUAL(waitpid(child, NULL, WUNTRACED), child);
	enter(child);
	CHECK(!kill(child, SIGKILL));
	while (wait(NULL) > 0)
		;
}
