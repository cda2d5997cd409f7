// SPDX-License-Identifier: BSD-2-Clause
/* select(), in terms of poll(). */
#include "files.h"
#include "poll.h"
#include "wrap.h"

#include <sys/param.h>
#include <sys/select.h>
#include <sys/time.h>
#include <unistd.h>

#define SETS 3

/* For the sets to read, to write and of exceptions, as in Linux */
static const short events_of_set[SETS] = {
	POLLIN | POLLHUP | POLLERR,
	POLLOUT | POLLERR,
	POLLPRI,
};

/* Not FD_ISSET(): a program may allocate a set that is larger than the type. */
static unsigned long *word_of(fd_set *set, int fd)
{
	return (unsigned long *)set + fd / NFDBITS;
}

static unsigned long bit_of(int fd)
{
	return 1UL << fd % NFDBITS;
}

static bool has(fd_set *set, int fd)
{
	return set && *word_of(set, fd) & bit_of(fd);
}

static short events_asked(fd_set *sets[SETS], int fd)
{
	short events = 0;

	for (int i = 0; i < SETS; i++)
		if (has(sets[i], fd))
			events |= events_of_set[i];
	return events;
}

static bool has_ours(int count, fd_set *sets[SETS])
{
	for (int fd = 0; fd < count && fd <= highest_descriptor; fd++)
		if (find_file(fd) && events_asked(sets, fd))
			return true;
	return false;
}

/* Leaves in the sets what is ready, and counts that. */
static int answer(fd_set *sets[SETS], const struct pollfd *entries, int count)
{
	int ready = 0;

	for (int i = 0; i < count; i++)
		if (entries[i].revents & POLLNVAL)
			return -EBADF;
	for (int i = 0; i < count; i++) {
		int fd = entries[i].fd;

		for (int set = 0; set < SETS; set++) {
			if (!has(sets[set], fd))
				continue;
			if (entries[i].revents & events_of_set[set])
				ready++;
			else
				*word_of(sets[set], fd) &= ~bit_of(fd);
		}
	}
	return ready;
}

static int select_until(int count, fd_set *sets[SETS], uint64_t deadline,
			const sigset_t *mask)
{
	int used = 0;

	/* Some pass their limit on descriptors, with sets of the usual size. */
	if (count > FD_SETSIZE && count >= getdtablesize())
		count = MAX(FD_SETSIZE, highest_descriptor + 1);
	for (int fd = 0; fd < count; fd++)
		used += events_asked(sets, fd) != 0;

	/* On the stack, since a signal's handler may jump out of the wait. */
	struct pollfd entries[used];

	for (int fd = 0, i = 0; i < used; fd++)
		if (events_asked(sets, fd))
			entries[i++] =
				(struct pollfd){ fd, events_asked(sets, fd),
						 0 };
	if (poll_until(entries, used, POLLNVAL, deadline, mask) < 0)
		return -1;
	return to_libc(answer(sets, entries, used));
}

WRAP(int, pselect, int count, fd_set *reads, fd_set *writes, fd_set *exceptions,
     const struct timespec *timeout, const sigset_t *mask)
{
	fd_set *sets[SETS] = { reads, writes, exceptions };
	uint64_t deadline;

	if (!has_ours(count, sets))
		return REAL(pselect)(count, reads, writes, exceptions, timeout,
				     mask);
	return to_libc(deadline_after(timeout, &deadline)) ?:
		       select_until(count, sets, deadline, mask);
}

WRAP(int, select, int count, fd_set *reads, fd_set *writes, fd_set *exceptions,
     struct timeval *timeout)
{
	fd_set *sets[SETS] = { reads, writes, exceptions };
	struct timespec time;
	uint64_t deadline;
	int result;

	if (!has_ours(count, sets))
		return REAL(select)(count, reads, writes, exceptions, timeout);
	if (!timeout)
		return select_until(count, sets, FOR_EVER, NULL);
	time.tv_sec = timeout->tv_sec + timeout->tv_usec / 1000000;
	time.tv_nsec = timeout->tv_usec % 1000000 * 1000;
	if (to_libc(deadline_after(&time, &deadline)))
		return -1;
	result = select_until(count, sets, deadline, NULL);
#ifdef __GLIBC__
	/* Unlike musl, it leaves the time that remains. A deadline has a millisecond more. */
	time_left(deadline ? deadline - 1 : 0, &time);
	TIMESPEC_TO_TIMEVAL(timeout, &time);
#endif
	return result;
}
