// SPDX-License-Identifier: BSD-2-Clause
/* The addresses in a request of /dev/capio are checked like any other. */
#include <capio/grant-ioctl.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "kernel/support.h"

/* A type that the process cannot seal with survives a stay in the kernel. */
static void check_lending(void *handle)
{
	struct epoll_event event = { EPOLLIN, { handle } };
	int poller = epoll_create1(0);

	CHECK(!epoll_ctl(poller, EPOLL_CTL_ADD, eventfd(1, 0), &event));
	event.data.ptr = 0;
	CHECK_EQUAL(epoll_wait(poller, &event, 1, 0), 1);
	CHECK_SAME(event.data.ptr, handle);
}

int main(void)
{
	int fd = open(CAPIO_DEVICE_PATH, O_RDWR);
	struct capio_grant_info info;
	char *memory;
	void *handle;
	struct capio_create_request request = {
		{ (uintptr_t)&memory, (uintptr_t)&handle, (uintptr_t)&info },
		100,
		0
	};
	capio_address_t slot;

	CHECK(fd >= 0);
	CHECK_NEEDS(&memory, sizeof(memory), STORE_CAP,
		    (request.grant.cap = (uintptr_t)p,
		     SVC(ioctl, fd, CAPIO_IOC_GRANT_CREATE, &request)));
	CHECK_NEEDS(&info, sizeof(info), STORE,
		    (request.grant.info = (uintptr_t)p,
		     SVC(ioctl, fd, CAPIO_IOC_GRANT_CREATE, &request)));
	CHECK_EFAULT(
		SVC(ioctl, fd, CAPIO_IOC_GRANT_CREATE, narrow(&request, 48)));
	CHECK_EQUAL(info.size, 100);
	CHECK_EQUAL(cheri_length_get(memory), 100);
	memory[99] = 1;
	/* It is in a window. */
	CHECK_EFAULT(SVC(getrandom, memory, 1, 4));

	CHECK_NEEDS(&handle, sizeof(handle), LOAD,
		    (slot = (uintptr_t)p,
		     SVC(ioctl, fd, CAPIO_IOC_GRANT_CHECK, &slot)));
	/* As a hybrid process would ask. */
	CHECK_EQUAL(SVC(ioctl, fd,
			_IOW(CAPIO_IOC_TYPE, _IOC_NR(CAPIO_IOC_GRANT_CHECK),
			     uint64_t),
			&slot),
		    -ENOTTY);
	check_lending(handle);
}
