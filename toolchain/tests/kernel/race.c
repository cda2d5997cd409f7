// SPDX-License-Identifier: BSD-2-Clause
/* Another thread cannot pair one capability's bounds with another's address. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/uio.h>

#include "support.h"

static char guarded[64], open_to_all[64];
static struct iovec iov = { open_to_all, sizeof(open_to_all) };
static atomic_bool done;

static void *flip(void *unused)
{
	void *volatile *base = &iov.iov_base;

	for (unsigned int i = 0; !done; i++) {
		*base = i % 2 ? open_to_all : narrow(guarded, 1);
		if (i % 101 == 0)
			sched_yield();
	}
	return unused;
}

int main(void)
{
	int zero = open("/dev/zero", O_RDONLY), read = 0, refused = 0;
	pthread_t thread;

	memset(guarded, 1, sizeof(guarded));
	CHECK(!pthread_create(&thread, 0, flip, 0));
	while (read < 500 || refused < 500) {
		long result = SVC(readv, zero, &iov, 1);

		CHECK(result == sizeof(open_to_all) || result == -EFAULT);
		result < 0 ? refused++ : read++;
		sched_yield();
	}
	done = 1;
	CHECK(!pthread_join(thread, 0));
	CHECK(is_filled(guarded, sizeof(guarded), 1));
}
