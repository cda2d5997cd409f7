// SPDX-License-Identifier: BSD-2-Clause
/* Attach, map, unmap and every way of letting go, under the default manifest. */
#include "support.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

static int attach_error(void)
{
	return ERROR_OF_POINTER(capio_attach("e1000e", "driver"));
}

TEST(a_role_has_one_owner_at_a_time)
{
	struct capio *card = open_card();

	CHECK_EQUAL(attach_error(), EBUSY);
	CHECK(strstr(capio_error(), "has an owner"));
	CHECK_EQUAL(capio_detach(card), 0);
	CHECK_EQUAL(attach_error(), 0);
}

TEST(unknown_names_are_refused)
{
	CHECK_EQUAL(ERROR_OF_POINTER(capio_attach("e1000", "driver")), ENODEV);
	CHECK_EQUAL(ERROR_OF_POINTER(capio_attach("e1000e", "pilot")), ENOENT);
	CHECK(strstr(capio_error(), "pilot"));
	CHECK(capio_attach("E1000E", "Driver"));
}

TEST(slices_are_exact_and_carry_only_data_permissions)
{
	struct capio *card = open_card();

	CHECK(card->slice_count > 0);
	for (size_t i = 0; i < card->slice_count; i++) {
		const struct capio_slice_info *info = &card->slices[i].info;
		uint64_t base =
			card->regions[info->region].address + info->offset;
		uint32_t perms = MORELLO_PERM_GLOBAL | MORELLO_PERM_LOAD;

		if (info->access == CAPIO_ACCESS_RW)
			perms |= MORELLO_PERM_STORE;
		for (size_t k = 0; k < info->count; k++, base += info->stride) {
			const struct morello_cap *cap =
				&card->slices[i].caps[k];

			CHECK(morello_tag(cap) && !morello_sealed(cap));
			CHECK_EQUAL(morello_base(cap), base);
			CHECK_EQUAL(morello_address(cap), base);
			CHECK_EQUAL(morello_length(cap), info->size);
			CHECK_EQUAL(morello_perms(cap), perms);
		}
	}
}

TEST(windows_are_reached_through_slices_alone)
{
	struct capio *card = open_card();
	const struct capio_slice *status = slice(card, "status");
	volatile uint32_t *pointer =
		(uint32_t *)(uintptr_t)morello_address(status->caps);

	CHECK(capio_read32(status, 0) & E1000E_STATUS_LU);
	CHECK_EQUAL(FAULT_OF(capio_write32(status, 0, 0)), SEGV_CAPPERMERR);
	CHECK_EQUAL(FAULT_OF(morello_load32(status->caps, 4)),
		    SEGV_CAPBOUNDSERR);
	CHECK_EQUAL(FAULT_OF(*pointer), INTEGER_POINTER_FAULT);
}

TEST(a_missing_slice_is_named)
{
	struct capio *card = capio_attach("e1000e", "driver");

	CHECK_EQUAL(ERROR_OF_POINTER(capio_slice(card, "IMS")), ENOENT);
	CHECK(strstr(capio_error(), "does not grant slice IMS"));
	CHECK_EQUAL(ERROR_OF_POINTER(capio_slice(card, "TDT")), ENXIO);
	CHECK(strstr(capio_error(), "TDT is in bar0, which is not mapped"));
}

TEST(unmap_revokes_one_grant_for_good)
{
	struct capio *card = open_card();
	const struct capio_slice *status = slice(card, "STATUS");
	struct morello_cap old;

	morello_copy(&old, status->caps);
	CHECK_EQUAL(ERROR_OF(capio_map(card, "bar0")), EEXIST);
	CHECK_EQUAL(capio_unmap(card, "bar0"), 0);
	CHECK_EQUAL(FAULT_OF(morello_load32(&old, 0)), SEGV_MAPERR);
	CHECK_EQUAL(FAULT_OF(capio_read8(slice(card, "TX_BUFFER"), 0)), 0);
	CHECK_EQUAL(ERROR_OF(capio_unmap(card, "bar0")), EINVAL);

	CHECK_EQUAL(capio_map(card, "bar0"), 0);
	CHECK(capio_read32(status, 0) & E1000E_STATUS_LU);
	CHECK_EQUAL(FAULT_OF(morello_load32(&old, 0)), SEGV_MAPERR);
}

TEST(detach_revokes_every_grant)
{
	struct capio *card = open_card();
	struct morello_cap old[E1000E_REGION_COUNT];
	size_t count = 0;

	for (size_t i = 0; i < E1000E_REGION_COUNT; i++)
		if (card->regions[i].mapped)
			morello_copy(&old[count++], card->regions[i].caps);
	CHECK_EQUAL(count, 5);
	CHECK_EQUAL(capio_detach(card), 0);
	open_card();
	for (size_t i = 0; i < count; i++)
		CHECK_EQUAL(FAULT_OF(morello_load8(&old[i], 0)), SEGV_MAPERR);
}

TEST(closing_the_descriptor_keeps_the_role)
{
	struct capio *card = open_card();

	close(card->fd);
	CHECK_EQUAL(attach_error(), EBUSY);
	card->fd = open(CAPIO_DEVICE_PATH, O_RDWR);
	CHECK_EQUAL(capio_detach(card), 0);
}

static void *unmap_bar(void *card)
{
	return (void *)(intptr_t)capio_unmap(card, "bar0");
}

TEST(threads_share_the_role_and_may_end)
{
	struct capio *card = open_card();
	pthread_t thread;
	void *result;

	CHECK_EQUAL(pthread_create(&thread, NULL, unmap_bar, card), 0);
	CHECK_EQUAL(pthread_join(thread, &result), 0);
	CHECK(!result);
	CHECK_EQUAL(capio_map(card, "bar0"), 0);
}

/* Leaves data behind, and a child that holds the descriptor until @gate closes. */
static void own_and_leave_a_child(const int gate[2])
{
	struct capio *card = open_card();
	char byte;

	capio_write64(slice(card, "TX_BUFFER"), 5, UINT64_MAX);
	capio_write16(slice(card, "TXD_LENGTH"), 5, 60);
	CHECK_EQUAL(fcntl(card->fd, F_SETFD, 0), 0);
	close(gate[1]);
	if (!fork())
		_exit(read(gate[0], &byte, 1));
}

static void check_free_and_scrubbed(void)
{
	struct capio *card = open_card();

	CHECK_EQUAL(capio_read64(slice(card, "TX_BUFFER"), 5), 0);
	CHECK_EQUAL(capio_read16(slice(card, "TXD_LENGTH"), 5), 0);
}

static void own_and_exit(void *gate)
{
	own_and_leave_a_child(gate);
}

static void own_and_crash(void *gate)
{
	own_and_leave_a_child(gate);
	raise(SIGKILL);
}

static void own_and_exec(void *gate)
{
	own_and_leave_a_child(gate);
	execl("/proc/self/exe", "slicer-test", "after_exec", NULL);
	_exit(EXIT_FAILURE);
}

STEP(after_exec)
{
	check_free_and_scrubbed();
}

static void check_ending(void (*owner)(void *), int status)
{
	int gate[2];

	CHECK_EQUAL(pipe(gate), 0);
	CHECK_EQUAL(in_child(owner, gate), status);
	check_free_and_scrubbed();
}

TEST(exit_frees_the_card_though_a_child_holds_the_descriptor)
{
	check_ending(own_and_exit, 0);
}

TEST(a_crash_frees_the_card_though_a_child_holds_the_descriptor)
{
	check_ending(own_and_crash, SIGKILL);
}

TEST(exec_frees_the_card_though_the_descriptor_stays_open)
{
	check_ending(own_and_exec, 0);
}

static struct capio *shared_card;

static int own_in_shared_memory(void *then_exec)
{
	shared_card = open_card();
	if (then_exec)
		execlp("sleep", "sleep", "60", NULL);
	return 0;
}

static pid_t run_in_our_address_space(bool then_exec)
{
	static _Alignas(16) char stack[64 * 1024];

	return clone(own_in_shared_memory, stack + sizeof(stack),
		     CLONE_VM | CLONE_VFORK | SIGCHLD,
		     (void *)(intptr_t)then_exec);
}

TEST(exit_revokes_windows_that_another_process_shares)
{
	pid_t owner = run_in_our_address_space(false);
	const struct capio_slice *status = slice(shared_card, "STATUS");

	CHECK_EQUAL(waitpid(owner, NULL, 0), owner);
	/* Nobody attaches here, so this ends only if the exit was noticed. */
	while (FAULT_OF(capio_read32(status, 0)) != SEGV_MAPERR)
		usleep(1000);
	CHECK_EQUAL(attach_error(), 0);
}

TEST(exec_from_a_shared_address_space_frees_the_role)
{
	pid_t owner = run_in_our_address_space(true);
	const struct capio_slice *status = slice(shared_card, "STATUS");

	/* The kernel wakes us just before it switches the child's memory. */
	while (attach_error() == EBUSY)
		usleep(1000);
	CHECK_EQUAL(FAULT_OF(capio_read32(status, 0)), SEGV_MAPERR);
	CHECK_EQUAL(kill(owner, SIGKILL), 0);
}

static void *outlive_leader(void *leader)
{
	CHECK_EQUAL(pthread_join((pthread_t)leader, NULL), 0);
	CHECK_EQUAL(attach_error(), EBUSY);
	exit(capio_detach(shared_card) ? EXIT_FAILURE : EXIT_SUCCESS);
}

static void own_and_end_first_thread(void *unused)
{
	pthread_t thread;

	(void)unused;
	shared_card = open_card();
	pthread_create(&thread, NULL, outlive_leader, (void *)pthread_self());
	pthread_exit(NULL);
}

TEST(the_role_outlives_the_first_thread)
{
	CHECK_EQUAL(in_child(own_and_end_first_thread, NULL), 0);
}

static void attach_only(void *unused)
{
	(void)unused;
	CHECK_EQUAL(attach_error(), 0);
}

TEST(exit_frees_a_role_that_was_never_mapped)
{
	CHECK_EQUAL(in_child(attach_only, NULL), 0);
	CHECK_EQUAL(attach_error(), 0);
}

TEST(a_failed_attach_claims_nothing)
{
	struct capio_attach_request request = { "e1000e", "driver",
						.token = 0 };
	int fd = open(CAPIO_DEVICE_PATH, O_RDWR);

	CHECK_EQUAL(ERROR_OF(ioctl(fd, CAPIO_IOC_ATTACH, &request)), EFAULT);
	memset(request.role, 'x', sizeof(request.role));
	CHECK_EQUAL(ERROR_OF(ioctl(fd, CAPIO_IOC_ATTACH, &request)), EINVAL);
	CHECK_EQUAL(ERROR_OF(ioctl(fd, CAPIO_IOC_ATTACH, NULL)), EFAULT);
	CHECK_EQUAL(ERROR_OF(ioctl(fd, _IO(CAPIO_IOC_TYPE, 99))), ENOTTY);
	CHECK_EQUAL(attach_error(), 0);
}

TEST(a_failed_map_grants_nothing)
{
	struct capio *card = capio_attach("e1000e", "driver");
	char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct morello_cap handle,
		*last = (struct morello_cap *)(pages + 4096) - 1;
	struct capio_map_request request = {
		.token = (uintptr_t)&card->token,
		.handle = (uintptr_t)&handle,
		.slices = (uintptr_t)last,
		.count = 1,
		.region = E1000E_REGION_BAR0,
	};

	CHECK_EQUAL(ERROR_OF(ioctl(card->fd, CAPIO_IOC_MAP, &request)), ENOSPC);

	/* The first slice lands, and the second does not. */
	CHECK_EQUAL(munmap(pages + 4096, 4096), 0);
	request.count = 100;
	CHECK_EQUAL(ERROR_OF(ioctl(card->fd, CAPIO_IOC_MAP, &request)), EFAULT);
	CHECK_EQUAL(FAULT_OF(morello_load32(last, 0)), SEGV_MAPERR);

	request.slices = (uintptr_t)pages;
	request.handle = 0;
	CHECK_EQUAL(ERROR_OF(ioctl(card->fd, CAPIO_IOC_MAP, &request)), EFAULT);

	request.region = UINT32_MAX;
	CHECK_EQUAL(ERROR_OF(ioctl(card->fd, CAPIO_IOC_MAP, &request)), EACCES);
	CHECK_EQUAL(capio_map(card, "bar0"), 0);
}

TEST(only_root_may_check_or_lock)
{
	CHECK_EQUAL(ERROR_OF(capio_check_manifest("/etc/capio/manifest")),
		    EPERM);
	CHECK_EQUAL(ERROR_OF(capio_lock()), EPERM);
}
