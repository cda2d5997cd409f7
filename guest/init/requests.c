// SPDX-License-Identifier: BSD-2-Clause
/*
 * What the harness asks of init, on the results channel: see
 * capio/machine/requests.py. Each request is answered by a "done" record.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "init.h"
#include "record.h"
#include "supervise.h"

enum kind {
	SET_CLOCK,
	WRITE_FILE,
	LOAD_POLICY,
	START,
	SIGNAL
};

/* Its body follows. */
struct request {
	int64_t kind, size, numbers[3];
};

static bool receive(void *data, size_t size)
{
	for (size_t got = 0; got < size;) {
		ssize_t more = read(RECORD_FD, (char *)data + got, size - got);

		if (more <= 0)
			return false;
		got += more;
	}
	return true;
}

/*
 * A guest that has just booted knows no date, and one that was restored has the
 * date and the random numbers of its snapshot. So the harness sends both afresh.
 */
static int set_clock(const struct request *request, const char *seed)
{
	struct timespec now = { request->numbers[0], request->numbers[1] };
	int fd = open("/dev/urandom", O_WRONLY);

	/* ENODATA: it has yet to be seeded, and will use these bytes then. */
	if (fd < 0 || clock_settime(CLOCK_REALTIME, &now) ||
	    write(fd, seed, request->size) != request->size ||
	    (ioctl(fd, RNDRESEEDCRNG) && errno != ENODATA))
		return -1;
	return close(fd);
}

static int make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(path, 0755) && errno != EEXIST)
			return -1;
		*slash = '/';
	}
	return 0;
}

/* The body is a path, a NUL and the contents. It ends up as in an initramfs. */
static int write_file(const struct request *request, char *path)
{
	static const struct timespec never[2];
	const char *data = path + strlen(path) + 1, *end = path + request->size;
	int fd = make_parents(path) ?: open(path, O_WRONLY | O_CREAT, 0755);

	if (fd < 0)
		return -1;
	for (ssize_t size; data < end; data += size)
		if ((size = write(fd, data, end - data)) < 0)
			return -1;
	return futimens(fd, never) ?: close(fd);
}

/* The body is the arguments, each with its NUL. */
static int start(const struct request *request, char *words)
{
	char *end = words + request->size, **argv;
	pid_t pid = fork();
	size_t count = 0;

	if (pid)
		return pid < 0 ? -1 : 0;
	argv = calloc(request->size + 1, sizeof(*argv));
	for (char *word = words; argv && word < end; word += strlen(word) + 1)
		argv[count++] = word;
	supervise(request->numbers[0], request->numbers[1], request->numbers[2],
		  argv);
}

static int carry_out(const struct request *request, char *body)
{
	switch (request->kind) {
	case SET_CLOCK:
		return set_clock(request, body);
	case WRITE_FILE:
		return write_file(request, body);
	case LOAD_POLICY:
		finish_boot(body);
		return 0;
	case START:
		return start(request, body);
	case SIGNAL:
		if (request->numbers[2])
			record_layout();
		return kill(request->numbers[0], request->numbers[1]);
	default:
		errno = ENOSYS;
		return -1;
	}
}

bool serve_request(void)
{
	struct request request;
	char *body;
	int error;

	if (!receive(&request, sizeof(request)))
		return false;
	body = calloc(request.size + 1, 1);
	if (!body || !receive(body, request.size))
		fail("reading a request", strerror(errno));
	error = carry_out(&request, body) ? errno : 0;
	free(body);
	record_begin("done");
	record_number("error", error);
	record_send();
	return true;
}
