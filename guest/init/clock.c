// SPDX-License-Identifier: BSD-2-Clause
/*
 * A guest that has just booted knows no date, and one that was restored has the
 * date and the random numbers of its snapshot. So the harness sends both afresh.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "init.h"
#include "record.h"

/* As clock_message() of capio/machine/records.py packs it. */
struct clock_message {
	int64_t seconds, nanoseconds;
	uint8_t seed[32];
};

static void reseed(const void *seed, ssize_t size)
{
	int fd = open("/dev/urandom", O_WRONLY);

	/* ENODATA: it has yet to be seeded, and will use these bytes then. */
	if (fd < 0 || write(fd, seed, size) != size ||
	    (ioctl(fd, RNDRESEEDCRNG) && errno != ENODATA))
		fail("/dev/urandom", strerror(errno));
	close(fd);
}

bool set_clock(void)
{
	struct clock_message message;
	struct timespec now;

	for (size_t got = 0; got < sizeof(message);) {
		ssize_t size = read(RECORD_FD, (char *)&message + got,
				    sizeof(message) - got);

		if (size <= 0)
			return false;
		got += size;
	}
	now = (struct timespec){ message.seconds, message.nanoseconds };
	if (clock_settime(CLOCK_REALTIME, &now))
		fail("setting the clock", strerror(errno));
	reseed(message.seed, sizeof(message.seed));
	record_begin("dated");
	record_send();
	return true;
}
