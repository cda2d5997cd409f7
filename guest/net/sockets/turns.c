// SPDX-License-Identifier: BSD-2-Clause
/*
 * Which thread polls the card.
 *
 * A thread that only polled would cost each request two context switches. So
 * the program's own threads poll while they wait: the last to run out of work
 * spins, and the others sleep. What it finds for itself it takes with no system
 * call. What it finds for a sleeper, it wakes that one for, and sleeps in turn.
 * Nobody starts to spin while a thread has work, since they may share a CPU.
 */
#include "turns.h"
#include "../lwip/port.h"
#include "files.h"
#include "neighbours.h"
#include "wrap.h"

#include <err.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SPINS_BETWEEN_CLOCKS 64
#define LONGEST_SECONDS	     (INT64_MAX / 1000)

struct thread {
	bool (*ready)(void *);
	void *argument;
	atomic_uint alarm; /* a futex, which is set to end a sleep */
	bool asleep, woken;
	uint64_t working_since; /* a period, or 0 */
	TAILQ_ENTRY(thread) link;
};

static __thread struct thread self;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, thread) idle = TAILQ_HEAD_INITIALIZER(idle);
static struct thread *volatile poller;
static volatile bool changed;
static bool card_open;
/* Woken after the unlock, or it would run straight into the lock. */
static atomic_uint *to_wake;

/*
 * Threads that left a wait in this period and in the last, by its parity. One
 * that stays away for longer may never be back, and stops counting.
 */
static uint64_t period = 2;
static unsigned int working[2];

static bool anyone_works(void)
{
	return working[0] || working[1];
}

static void start_work(struct thread *thread)
{
	thread->working_since = period;
	working[period % 2]++;
}

static void stop_work(void)
{
	if (self.working_since + 1 >= period)
		working[self.working_since % 2]--;
	self.working_since = 0;
}

static void wake_sleeper(atomic_uint *futex)
{
	if (futex)
		REAL(syscall)(SYS_futex, futex, FUTEX_WAKE_PRIVATE, 1);
}

void enter(void)
{
	defer_signals();
	pthread_mutex_lock(&lock);
}

static void unlock(void)
{
	atomic_uint *futex = to_wake;

	to_wake = NULL;
	lwip_port_flush();
	pthread_mutex_unlock(&lock);
	wake_sleeper(futex);
}

ssize_t leave(ssize_t result)
{
	unlock();
	allow_signals();
	return to_libc(result);
}

/* What the mask lets through must come within the layer, to end the wait. */
void enter_with_mask(const sigset_t *mask, sigset_t *before)
{
	sigset_t all;

	if (mask) {
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, before);
	}
	enter();
	if (mask)
		pthread_sigmask(SIG_SETMASK, mask, NULL);
}

ssize_t leave_with_mask(ssize_t result, const sigset_t *mask,
			const sigset_t *before)
{
	leave(0);
	if (mask)
		pthread_sigmask(SIG_SETMASK, before, NULL);
	return to_libc(result);
}

void interrupt_wait(void)
{
	self.alarm = true;
}

static void wake(struct thread *thread)
{
	TAILQ_REMOVE(&idle, thread, link);
	start_work(thread);
	thread->woken = true;
	poller = NULL;
	if (thread->asleep) {
		wake_sleeper(to_wake);
		thread->alarm = true;
		to_wake = &thread->alarm;
	}
}

void note_change(void)
{
	changed = true;
}

/*
 * One at a time: that thread passes the turn on when it next waits. So of many
 * that watch one socket, no more wake than there is work for.
 */
void pass_turn(void)
{
	struct thread *thread;

	if (!changed)
		return;
	TAILQ_FOREACH(thread, &idle, link) {
		if (thread->ready(thread->argument)) {
			wake(thread);
			return;
		}
	}
	changed = false;
}

void poll_card(void)
{
	lwip_port_poll();
	if (packets_held)
		serve_neighbours();
}

static void look_at_card(void)
{
	if (card_open && lwip_port_due())
		poll_card();
}

static int spin(uint64_t deadline)
{
	static __thread unsigned int spins;
	bool due, late;

	unlock();
	for (;;) {
		due = lwip_port_due();
		late = ++spins % SPINS_BETWEEN_CLOCKS == 0 &&
		       (lwip_port_now() >= deadline || signal_is_deferred());
		if (due || late || changed || poller != &self)
			break;
		capio_relax();
	}
	enter();
	if (due)
		poll_card();
	return late && !signal_is_deferred() ? -ETIMEDOUT : 0;
}

static int sleep_for_turn(uint64_t deadline)
{
	struct timespec left;
	int result;

	if (!time_left(deadline, &left))
		return -ETIMEDOUT;
	self.alarm = false;
	if (signal_is_deferred())
		return 0;
	self.asleep = true;
	unlock();
	result = from_libc(REAL(syscall)(SYS_futex, &self.alarm,
					 FUTEX_WAIT_PRIVATE, false,
					 deadline == FOR_EVER ? NULL : &left));
	enter();
	self.asleep = false;
	return result == -ETIMEDOUT ? result : 0;
}

static int idle_once(uint64_t deadline)
{
	int result;

	pass_turn();
	if (card_open && !poller && !anyone_works())
		poller = &self;
	self.woken = false;
	TAILQ_INSERT_TAIL(&idle, &self, link);
	result = poller == &self ? spin(deadline) : sleep_for_turn(deadline);
	if (self.woken)
		stop_work();
	else
		TAILQ_REMOVE(&idle, &self, link);
	return result;
}

uint64_t deadline_in(int milliseconds)
{
	if (milliseconds <= 0)
		return milliseconds ? FOR_EVER : AT_ONCE;
	/* Never early, however much of this millisecond has gone. */
	return lwip_port_now() + milliseconds + 1;
}

int deadline_after(const struct timespec *timeout, uint64_t *deadline)
{
	*deadline = FOR_EVER;
	if (!timeout)
		return 0;
	if (timeout->tv_sec < 0 || timeout->tv_nsec < 0 ||
	    timeout->tv_nsec >= 1000000000)
		return -EINVAL;
	if (!timeout->tv_sec && !timeout->tv_nsec)
		*deadline = AT_ONCE;
	else if (timeout->tv_sec < LONGEST_SECONDS)
		*deadline = lwip_port_now() + timeout->tv_sec * 1000 +
			    (timeout->tv_nsec + 999999) / 1000000 + 1;
	return 0;
}

bool time_left(uint64_t deadline, struct timespec *left)
{
	uint64_t now = lwip_port_now();
	uint64_t milliseconds = deadline > now ? deadline - now : 0;

	left->tv_sec = milliseconds / 1000;
	left->tv_nsec = milliseconds % 1000 * 1000000;
	return milliseconds;
}

int wait_until(bool (*ready)(void *), void *argument, uint64_t deadline)
{
	int result = 0;

	pass_turn();
	look_at_card();
	if (deadline == AT_ONCE)
		return ready(argument) ? 0 : -ETIMEDOUT;

	self.ready = ready;
	self.argument = argument;
	stop_work();
	while (!result && !ready(argument))
		result = signal_is_deferred() ? -EINTR : idle_once(deadline);
	if (poller == &self)
		poller = NULL;
	start_work(&self);
	return result;
}

int start_polling(void)
{
	const char *role = getenv("CAPIO_ROLE") ?: CAPIO_DEFAULT_ROLE;
	const char *address =
		getenv("CAPIO_ADDRESS") ?: LWIP_PORT_DEFAULT_ADDRESS;

	if (card_open)
		return 0;
	if (lwip_port_open(role, address)) {
		/* No error number could tell the program's user as much. */
		warnx("%s", capio_error());
		return -ENETDOWN;
	}
	reserve_descriptor(port_descriptor());
	card_open = true;
	return 0;
}

bool polling_started(void)
{
	return card_open;
}

void check_on_turns(void)
{
	working[++period % 2] = 0;
	if (!card_open || poller)
		return;
	poll_card();
	pass_turn();
	if (!anyone_works() && !TAILQ_EMPTY(&idle))
		wake(TAILQ_FIRST(&idle));
}
