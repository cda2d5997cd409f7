// SPDX-License-Identifier: BSD-2-Clause
/* Pointers that the kernel keeps come back whole, and only to their process. */
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <time.h>

#include "support.h"

static char object[24];
static int poller, source;

static void lend(int operation, void *pointer)
{
	struct epoll_event event = { EPOLLIN, { pointer } };

	CHECK_EQUAL(SVC(epoll_ctl, poller, operation, source, &event), 0);
}

static void *polled(void)
{
	struct epoll_event event;

	CHECK_EQUAL(SVC(epoll_pwait, poller, &event, 1), 1);
	CHECK_EQUAL(event.events, EPOLLIN);
	return event.data.ptr;
}

static void *signalled(int code)
{
	siginfo_t info;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	CHECK_EQUAL(sigwaitinfo(&set, &info), SIGRTMIN);
	CHECK_EQUAL(info.si_code, code);
	return info.si_value.sival_ptr;
}

static void round_trips(void *pointer)
{
	struct sigevent event = { { .sival_ptr = pointer },
				  SIGRTMIN,
				  SIGEV_SIGNAL };
	struct itimerspec soon = { .it_value = { 0, 1 } };
	timer_t timer;

	lend(EPOLL_CTL_MOD, pointer);
	CHECK(cheri_is_equal_exact(polled(), pointer));
	CHECK(!sigqueue(getpid(), SIGRTMIN, event.sigev_value));
	CHECK(cheri_is_equal_exact(signalled(SI_QUEUE), pointer));
	CHECK(!timer_create(CLOCK_MONOTONIC, &event, &timer));
	CHECK(!timer_settime(timer, 0, &soon, 0));
	CHECK(cheri_is_equal_exact(signalled(SI_TIMER), pointer));
}

static void arrays(void)
{
	struct epoll_event events[2] = { { EPOLLIN, { &poller } } };
	int second = eventfd(1, 0);

	CHECK_NEEDS(events, sizeof(*events), LOAD,
		    SVC(epoll_ctl, poller, EPOLL_CTL_ADD, second, p));
	CHECK_NEEDS(events, sizeof(events), STORE_CAP,
		    SVC(epoll_pwait, poller, p, 2));
	CHECK(cheri_tag_get(events[0].data.ptr) &&
	      cheri_tag_get(events[1].data.ptr));
	CHECK(events[0].data.ptr != events[1].data.ptr);
	close(second);
}

static void relatives(void)
{
	pid_t child;
	void *pointer;

	lend(EPOLL_CTL_MOD, object);
	if (!(child = fork())) {
		CHECK_SAME(polled(), (void *)object);
		/* The parent lends anew, after the fork. */
		CHECK(!sigqueue(getppid(), SIGRTMIN,
				(union sigval){ .sival_ptr = object }));
		pointer = signalled(SI_QUEUE);
		CHECK(pointer == object && !cheri_tag_get(pointer));
		CHECK(polled() == object + 1 && !cheri_tag_get(polled()));
		lend(EPOLL_CTL_MOD, object + 2);
		_exit(0);
	}
	pointer = signalled(SI_QUEUE);
	CHECK(pointer == object && !cheri_tag_get(pointer));
	lend(EPOLL_CTL_MOD, object + 1);
	CHECK(!sigqueue(child, SIGRTMIN,
			(union sigval){ .sival_ptr = object }));
	CHECK_CHILD(child);
	CHECK(polled() == object + 2 && !cheri_tag_get(polled()));
}

int main(int argc, char **argv)
{
	sigset_t set;

	if (argc > 1) {
		poller = 9;
		CHECK(polled() == object && !cheri_tag_get(polled()));
		CHECK(!cheri_tag_get(signalled(SI_QUEUE)));
		return 0;
	}
	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &set, 0);
	poller = dup2(epoll_create1(0), 9);
	source = eventfd(1, 0);
	lend(EPOLL_CTL_ADD, object);
	CHECK_SAME(polled(), (void *)object);

	round_trips(untagged(object));
	round_trips((void *)(uintptr_t)-1);
	round_trips(main);
	round_trips(object + 1000);
	round_trips(cheri_flags_set(&object[0], 0x5aUL << 56));
	round_trips(map(64 * MIB, PROT_NONE, MAP_PRIVATE));
	round_trips(without(object, STORE));
	arrays();
	relatives();

	/* Both outlast exec. */
	lend(EPOLL_CTL_MOD, object);
	CHECK(!sigqueue(getpid(), SIGRTMIN,
			(union sigval){ .sival_ptr = object }));
	execl("/proc/self/exe", argv[0], "again", (char *)0);
	return 1;
}
