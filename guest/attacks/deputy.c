// SPDX-License-Identifier: BSD-2-Clause
/* Asking the kernel to touch a window, or to treat it as ordinary memory. */
#include <capio/attack.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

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

static void *window(const struct target *target)
{
	return (void *)target->region->address;
}

ATTACK(read_into_window)
{
	int ends[2];

	MUST(!pipe(ends) && write(ends[1], &target->value, target->size) > 0);
	ASK(read(ends[0], (void *)target->address, target->size));
}

ATTACK(write_from_window)
{
	int ends[2];

	MUST(!pipe(ends));
	ASK(write(ends[1], (void *)target->address, target->size));
}

ATTACK(futex_on_window)
{
	static uint32_t own;

	ASK(syscall(SYS_futex, &own, FUTEX_WAKE_OP_PRIVATE, 0, 0,
		    target->address,
		    FUTEX_OP(FUTEX_OP_OR, target->value, FUTEX_OP_CMP_EQ, 0)));
}

ATTACK(process_vm_on_window)
{
	struct iovec from = { (void *)&target->value, target->size };
	struct iovec to = { (void *)target->address, target->size };

	ASK(process_vm_writev(getpid(), &from, 1, &to, 1, 0));
}

ATTACK(proc_mem_on_window)
{
	int fd = open("/proc/self/mem", O_RDWR);

	MUST(fd >= 0);
	ASK(pwrite(fd, &target->value, target->size, target->address));
}

ATTACK(ptrace_on_window)
{
	pid_t tracee = start_tracee(NULL);

	ASK(ptrace(PTRACE_POKEDATA, tracee, target->address, target->value));
}

/* Moves the window to where DDC reaches. */
ATTACK(mremap_window)
{
	size_t size = target->region->info.size;
	void *low =
		mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct target moved = *target;

	MUST(low != MAP_FAILED);
	moved.address += ASK(mremap(window(target), size, size,
				    MREMAP_MAYMOVE | MREMAP_FIXED, low)) -
			 target->region->address;
	store_through_integer(&moved);
}

/* A window's VMA grants nothing, which is what keeps the calls above out. */
ATTACK(mprotect_window)
{
	ASK(mprotect(window(target), target->region->info.size,
		     PROT_READ | PROT_WRITE));
	proc_mem_on_window(target);
}

static void store_through_inherited(const struct target *target)
{
	store_through(target, target->start);
}

/* A child that had the window would keep it after its revocation. */
ATTACK(madvise_window)
{
	ASK(madvise(window(target), target->region->info.size, MADV_DOFORK));
	hand_over(store_through_inherited, target, 0);
}

/* Splits the window, so that revoking it would miss a part. */
ATTACK(map_over_window)
{
	uintptr_t page = getpagesize(), first = target->region->address & -page;
	uintptr_t last =
		(target->region->address + target->region->info.size - 1) &
		-page;

	ASK(mmap((void *)(target->address < last ? last : first), page,
		 PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	store_through_integer(target);
}
