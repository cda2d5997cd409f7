// SPDX-License-Identifier: BSD-2-Clause
/*
 * A thread that sleeps in the kernel for those that wait in the layer, so that
 * they learn of the kernel's descriptors without asking.
 */
#include "watcher.h"
#include "files.h"
#include "wrap.h"

#include <capio/lwip.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

#define PERIOD_MS 100

extern typeof(epoll_create1) REAL(epoll_create1);
extern typeof(epoll_ctl) REAL(epoll_ctl);
extern typeof(epoll_wait) REAL(epoll_wait);

/*
 * A program ends with the last thread of its own. glibc keeps a count, from
 * which we take this thread. With musl it ends itself once it is alone.
 */
#ifdef __GLIBC__
extern atomic_uint __nptl_nthreads;
#define discount_thread()  __nptl_nthreads--
#define __is_last_thread() false
#else
#define discount_thread()
int __is_last_thread(void);
#endif

static int sets = -1;
static sigset_t programs_mask;

static void *watch(void *unused)
{
	uint64_t last_check = lwip_port_now();

	while (!__is_last_thread()) {
		struct epoll_event event;
		int count = REAL(epoll_wait)(sets, &event, 1, PERIOD_MS);
		uint64_t now = lwip_port_now();

		enter();
		if (count > 0) {
			kernel_set_ready(event.data.fd);
			pass_turn();
		}
		if (now - last_check >= PERIOD_MS) {
			last_check = now;
			check_on_turns();
		}
		leave(0);
	}
	pthread_sigmask(SIG_SETMASK, &programs_mask, NULL);
	return unused;
}

int start_watcher(void)
{
	sigset_t all;
	pthread_t thread;
	int error;

	if (sets >= 0)
		return 0;
	sets = reserve_descriptor(REAL(epoll_create1)(EPOLL_CLOEXEC));
	if (sets < 0)
		return -errno;
	/* Signals are for the program's threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &programs_mask);
	error = pthread_create(&thread, NULL, watch, NULL);
	pthread_sigmask(SIG_SETMASK, &programs_mask, NULL);
	if (error) {
		close_descriptor(sets);
		sets = -1;
		return -error;
	}
	discount_thread();
	return 0;
}

int watch_kernel_set(int operation, int fd)
{
	struct epoll_event event = { EPOLLIN | EPOLLONESHOT, { .fd = fd } };

	return from_libc(REAL(epoll_ctl)(sets, operation, fd, &event));
}
