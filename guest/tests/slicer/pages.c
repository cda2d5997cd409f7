// SPDX-License-Identifier: BSD-2-Clause
/* The page control is open to system calls, until it is revoked. */
#include "support.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static void *start_of(const struct capio *card, const char *region)
{
	return (void *)capio_region(card, region)->address;
}

static int write_through_proc(volatile void *address, uint64_t value)
{
	int fd = open("/proc/self/mem", O_RDWR);

	return ERROR_OF(pwrite(fd, &value, sizeof(value), (uintptr_t)address));
}

static int write_through_process_vm(volatile void *address, uint64_t value)
{
	struct iovec local = { &value, sizeof(value) };
	struct iovec remote = { (void *)address, sizeof(value) };

	return ERROR_OF(process_vm_writev(getpid(), &local, 1, &remote, 1, 0));
}

static int write_through_futex(volatile void *address, uint32_t value)
{
	static uint32_t unused;

	return ERROR_OF(syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0,
				address, FUTEX_OP(FUTEX_OP_SET, value, 0, 0)));
}

STEP(system_calls_reach_pages_until_revoked)
{
	struct capio *card = open_card();
	volatile uint32_t *buffer = start_of(card, "tx-buffers") + 0x3000;

	CHECK_EQUAL(write_through_futex(buffer, 3), 0);
	CHECK_EQUAL(*buffer, 3);

	CHECK_EQUAL(capio_detach(card), 0);
	CHECK_EQUAL(write_through_futex(buffer, 3), EFAULT);
	CHECK_EQUAL(FAULT_OF(*buffer), SEGV_MAPERR);
}

/* The rest are for a hybrid process. A pure-capability one may not do these. */
STEP(debuggers_reach_pages_until_revoked)
{
	struct capio *card = open_card();
	volatile uint32_t *ims = start_of(card, "bar0") + E1000E_IMS;
	volatile uint32_t *buffer = start_of(card, "tx-buffers") + 0x3000;

	CHECK_EQUAL(write_through_proc(ims, 4), 0);
	CHECK_EQUAL(*ims, 4);
	CHECK_EQUAL(write_through_proc(buffer, 1), 0);
	CHECK_EQUAL(*buffer, 1);
	CHECK_EQUAL(write_through_process_vm(buffer, 2), 0);
	CHECK_EQUAL(*buffer, 2);

	CHECK_EQUAL(capio_detach(card), 0);
	CHECK_EQUAL(write_through_proc(ims, 4), EIO);
	CHECK_EQUAL(write_through_proc(buffer, 1), EIO);
	CHECK_EQUAL(write_through_process_vm(buffer, 2), EFAULT);
}

STEP(a_child_inherits_pages_until_revoked)
{
	struct capio *card = open_card();
	volatile uint32_t *buffer = start_of(card, "tx-buffers");
	int status;
	pid_t child;

	CHECK_EQUAL(madvise((void *)buffer, getpagesize(), MADV_DOFORK), 0);
	child = fork();
	if (!child) {
		*buffer = 7;
		raise(SIGSTOP);
		_exit(FAULT_OF(*buffer));
	}
	CHECK_EQUAL(waitpid(child, &status, WUNTRACED), child);
	CHECK_EQUAL(*buffer, 7);
	CHECK_EQUAL(capio_detach(card), 0);
	CHECK_EQUAL(kill(child, SIGCONT), 0);
	CHECK_EQUAL(waitpid(child, &status, 0), child);
	CHECK(WIFEXITED(status) && WEXITSTATUS(status) == SEGV_MAPERR);
}
