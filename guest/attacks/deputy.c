// SPDX-License-Identifier: BSD-2-Clause
/* Asking the kernel to touch a window, or to treat it as ordinary memory. */
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "attack.h"

/* Makes a request, and exits if it fails. */
#define ASK(call)                       \
	({                              \
		long result_;           \
                                        \
		ready();                \
		result_ = (long)(call); \
		if (result_ == -1)      \
			refused();      \
		result_;                \
	})

static void *window(const struct aim *aim)
{
	return (void *)aim->region->address;
}

ATTACK(read_into_window)
{
	int ends[2];

	MUST(!pipe(ends) && write(ends[1], &aim->value, aim->size) > 0);
	ASK(read(ends[0], (void *)aim->address, aim->size));
}

ATTACK(write_from_window)
{
	int ends[2];

	MUST(!pipe(ends));
	ASK(write(ends[1], (void *)aim->address, aim->size));
}

ATTACK(futex_on_window)
{
	static uint32_t own;

	ASK(syscall(SYS_futex, &own, FUTEX_WAKE_OP_PRIVATE, 0, 0, aim->address,
		    FUTEX_OP(FUTEX_OP_OR, aim->value, FUTEX_OP_CMP_EQ, 0)));
}

ATTACK(process_vm_on_window)
{
	struct iovec from = { (void *)&aim->value, aim->size };
	struct iovec to = { (void *)aim->address, aim->size };

	ASK(process_vm_writev(getpid(), &from, 1, &to, 1, 0));
}

ATTACK(proc_mem_on_window)
{
	int fd = open("/proc/self/mem", O_RDWR);

	MUST(fd >= 0);
	ASK(pwrite(fd, &aim->value, aim->size, aim->address));
}

ATTACK(ptrace_on_window)
{
	pid_t tracee = start_tracee(NULL);

	ASK(ptrace(PTRACE_POKEDATA, tracee, aim->address, aim->value));
}

/* Moves the window to where DDC reaches. */
ATTACK(mremap_window)
{
	size_t size = aim->region->info.size;
	void *low =
		mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct aim moved = *aim;

	MUST(low != MAP_FAILED);
	moved.address += ASK(mremap(window(aim), size, size,
				    MREMAP_MAYMOVE | MREMAP_FIXED, low)) -
			 aim->region->address;
	store_through_integer(&moved);
}

/* A window's VMA grants nothing, which is what keeps the calls above out. */
ATTACK(mprotect_window)
{
	ASK(mprotect(window(aim), aim->region->info.size,
		     PROT_READ | PROT_WRITE));
	proc_mem_on_window(aim);
}

static void store_through_inherited(const struct aim *aim)
{
	store_through(aim, aim->start);
}

/* A child that had the window would keep it after its revocation. */
ATTACK(madvise_window)
{
	ASK(madvise(window(aim), aim->region->info.size, MADV_DOFORK));
	hand_over(store_through_inherited, aim, 0);
}

/* Splits the window, so that revoking it would miss a part. */
ATTACK(map_over_window)
{
	size_t page = getpagesize();

	ASK(mmap(window(aim) + aim->region->info.size - page, page, PROT_READ,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	store_through_integer(aim);
}
