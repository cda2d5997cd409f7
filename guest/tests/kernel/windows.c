// SPDX-License-Identifier: BSD-2-Clause
/* A window is reached through its capability, and in no other way. */
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "probe.h"

#define SECRET 0x5ec2e7

static struct morello_cap root;
static char *window;
static int probe;

static void create_window(void)
{
	probe = open_probe();
	CHECK_EQUAL(ioctl(probe, PROBE_CREATE, &root), 0);
	window = (char *)morello_base(&root);
	morello_store32(&root, 0, SECRET);
}

static void check_intact(void)
{
	CHECK_EQUAL(morello_load32(&root, 0), SECRET);
	morello_store32(&root, 0, SECRET);
}

static int count_window_vmas(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[256];
	int count = 0;

	CHECK(maps);
	while (fgets(line, sizeof(line), maps))
		count += strstr(line, "[window]") != NULL;
	fclose(maps);
	return count;
}

TEST(window_is_mapped_as_asked)
{
	create_window();
	CHECK((uintptr_t)window >= USER_END);
	CHECK_EQUAL(morello_length(&root), PROBE_WINDOW_SIZE);
	CHECK_EQUAL(morello_perms(&root), MORELLO_PERM_GLOBAL |
						  MORELLO_PERM_LOAD |
						  MORELLO_PERM_STORE);

	CHECK_EQUAL(morello_load32(&root, PAGE), SECRET);
	CHECK_FAULT(morello_store32(&root, PAGE, 0), SEGV_ACCERR,
		    window + PAGE);
	CHECK_FAULT(morello_load32(&root, 2 * PAGE), SEGV_MAPERR,
		    window + 2 * PAGE);
	CHECK_FAULT(*(volatile char *)window, SEGV_CAPBOUNDSERR, window);
	check_intact();
}

/* Each tries one system call on @page, and tells whether it was carried out. */

static bool try_read(void *page)
{
	return pread(make_file(), page, 4, 0) == 4;
}

static bool try_write(void *page)
{
	return write(make_file(), page, 4) == 4;
}

static bool try_futex(void *page)
{
	return syscall(SYS_futex, page, FUTEX_WAKE_OP_PRIVATE, 0, 0, page,
		       FUTEX_OP(FUTEX_OP_SET, 1, FUTEX_OP_CMP_EQ, 0)) == 0;
}

static bool try_vmsplice(void *page)
{
	struct iovec iov = { page, 4 };
	int ends[2];

	CHECK_EQUAL(pipe(ends), 0);
	return vmsplice(ends[1], &iov, 1, 0) == 4;
}

static bool try_process_vm(void *page)
{
	uint32_t word = 0;
	struct iovec local = { &word, 4 }, remote = { page, 4 };

	return process_vm_writev(getpid(), &local, 1, &remote, 1, 0) == 4 ||
	       process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == 4;
}

static bool try_proc_mem(void *page)
{
	int mem = open("/proc/self/mem", O_RDWR);
	uint32_t word = 0;

	CHECK(mem >= 0);
	return pwrite(mem, &word, 4, (off_t)page) == 4 ||
	       pread(mem, &word, 4, (off_t)page) == 4;
}

static bool try_mmap(void *page)
{
	return mmap(page, PAGE, PROT_READ,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page;
}

static bool try_munmap(void *page)
{
	return munmap(page, PROBE_WINDOW_SIZE) == 0;
}

static bool try_mprotect(void *page)
{
	return mprotect(page, PROBE_WINDOW_SIZE, PROT_READ) == 0 ||
	       mprotect(page, PROBE_WINDOW_SIZE, PROT_NONE) == 0;
}

static bool move(void *from, size_t old_size, void *to)
{
	return mremap(from, old_size, PROBE_WINDOW_SIZE,
		      MREMAP_MAYMOVE | MREMAP_FIXED, to) == to;
}

static void *map_like_window(void)
{
	return map_pages(PROBE_WINDOW_SIZE / PAGE, MAP_SHARED, -1);
}

static bool try_mremap_away(void *page)
{
	return move(page, PROBE_WINDOW_SIZE, map_like_window());
}

static bool try_mremap_alias(void *page)
{
	return move(page, 0, map_like_window());
}

static bool try_mremap_over(void *page)
{
	return move(map_like_window(), PROBE_WINDOW_SIZE, page);
}

static bool try_remap_file_pages(void *page)
{
	return remap_file_pages(page, PAGE, 0, 1, 0) == 0;
}

static bool try_madvise(void *page)
{
	bool done = false;

	for (int advice = MADV_NORMAL; advice <= MADV_POPULATE_WRITE; advice++)
		done |= madvise(page, PROBE_WINDOW_SIZE, advice) == 0;
	return done;
}

#define ATTEMPT(name) { #name, try_##name }

TEST(system_calls_keep_out_of_a_window)
{
	static const struct {
		const char *name;
		bool (*succeeds)(void *page);
	} attempts[] = {
		ATTEMPT(read),
		ATTEMPT(write),
		ATTEMPT(futex),
		ATTEMPT(vmsplice),
		ATTEMPT(process_vm),
		ATTEMPT(proc_mem),
		ATTEMPT(mmap),
		ATTEMPT(munmap),
		ATTEMPT(mprotect),
		ATTEMPT(mremap_away),
		ATTEMPT(mremap_alias),
		ATTEMPT(mremap_over),
		ATTEMPT(remap_file_pages),
		ATTEMPT(madvise),
	};

	create_window();
	for (size_t i = 0; i < ARRAY_SIZE(attempts); i++) {
		if (!attempts[i].succeeds(map_like_window()))
			test_fail(__FILE__, __LINE__,
				  "%s failed on ordinary memory",
				  attempts[i].name);
		if (attempts[i].succeeds(window))
			test_fail(__FILE__, __LINE__,
				  "%s succeeded on a window", attempts[i].name);
		check_intact();
	}
}

TEST(mmap_hands_out_no_window_address)
{
	for (uintptr_t hint = USER_END - PAGE; hint < 2 * USER_END;
	     hint += USER_END / 4) {
		void *pages = mmap((void *)hint, 2 * PAGE, PROT_READ,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		CHECK((uintptr_t)pages <= USER_END - 2 * PAGE);
	}
}

TEST(fork_leaves_a_window_behind)
{
	pid_t child;

	create_window();
	child = fork();
	if (!child) {
		CHECK(morello_tag(&root));
		CHECK_FAULT(morello_load32(&root, 0), SEGV_MAPERR, window);
		CHECK_EQUAL(count_window_vmas(), 0);
		_exit(0);
	}
	CHECK_EQUAL(wait_for(child), 0);
	check_intact();
}

TEST(another_process_can_destroy_a_window)
{
	pid_t child;

	create_window();
	CHECK_EQUAL(count_window_vmas(), 1);
	child = fork();
	if (!child)
		_exit(ioctl(probe, PROBE_DESTROY));
	CHECK_EQUAL(wait_for(child), 0);
	CHECK_FAULT(morello_load32(&root, 0), SEGV_MAPERR, window);
	CHECK_EQUAL(count_window_vmas(), 0);
}

static volatile bool spinning, destroyed;

static void spin_on_window(void)
{
	for (;;) {
		bool too_late = destroyed;

		morello_load32(&root, 0);
		CHECK(!too_late);
		spinning = true;
	}
}

static void *destroy_under_spinner(void *unused)
{
	while (!spinning)
		usleep(1000);
	CHECK_EQUAL(ioctl(probe, PROBE_DESTROY), 0);
	destroyed = true;
	return NULL;
}

TEST(no_access_completes_after_destroy_returns)
{
	pthread_t thread;

	create_window();
	CHECK_EQUAL(pthread_create(&thread, NULL, destroy_under_spinner, NULL),
		    0);
	CHECK_FAULT(spin_on_window(), SEGV_MAPERR, window);
	CHECK_EQUAL(pthread_join(thread, NULL), 0);
}

TEST(window_addresses_are_never_reused)
{
	volatile uintptr_t *theirs = map_pages(1, MAP_SHARED, -1);
	struct morello_cap next;
	pid_t child;

	create_window();
	CHECK_EQUAL(ioctl(probe, PROBE_DESTROY), 0);

	/* This window outlives its process, and is destroyed afterwards. */
	child = fork();
	if (!child) {
		CHECK_EQUAL(ioctl(probe, PROBE_CREATE, &next), 0);
		*theirs = morello_base(&next);
		_exit(0);
	}
	CHECK_EQUAL(wait_for(child), 0);
	CHECK_EQUAL(ioctl(probe, PROBE_DESTROY), 0);

	CHECK_EQUAL(ioctl(probe, PROBE_CREATE, &next), 0);
	CHECK(*theirs > (uintptr_t)window + PROBE_WINDOW_SIZE);
	CHECK(morello_base(&next) > *theirs + PROBE_WINDOW_SIZE);
	CHECK_EQUAL(morello_load32(&next, 0), SECRET);
	CHECK_FAULT(morello_load32(&root, 0), SEGV_MAPERR, window);
}

static void use_up_addresses(void)
{
	for (size_t size = USER_END; size >= PAGE; size /= 2) {
		while (!ioctl(probe, PROBE_WASTE, size))
			;
		CHECK_EQUAL(errno, ENOSPC);
	}
}

/* This one changes the guest for good. */
TEST(a_process_uses_up_only_its_own_addresses)
{
	struct morello_cap next;
	pid_t child;

	probe = open_probe();
	child = fork();
	if (!child) {
		use_up_addresses();
		CHECK_ERRNO(ioctl(probe, PROBE_CREATE, &next), ENOSPC);
		_exit(0);
	}
	CHECK_EQUAL(wait_for(child), 0);

	create_window();
	check_intact();
	CHECK_EQUAL(ioctl(probe, PROBE_DESTROY), 0);

	/* The child inherits a stale capability, which must stay stale. */
	child = fork();
	if (child)
		CHECK_EQUAL(wait_for(child), 0);
	CHECK_EQUAL(ioctl(probe, PROBE_CREATE, &next), 0);
	CHECK(morello_base(&next) > (uintptr_t)window + PROBE_WINDOW_SIZE);
	CHECK_EQUAL(morello_load32(&next, 0), SECRET);
	CHECK_FAULT(morello_load32(&root, 0), SEGV_MAPERR, window);
	CHECK_EQUAL(ioctl(probe, PROBE_DESTROY), 0);
	if (!child)
		_exit(0);
}
