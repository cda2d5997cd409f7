// SPDX-License-Identifier: BSD-2-Clause
/*
 * bench round-trips BATCHES WAY SIZE
 *
 * An application hands a driver a message, and waits for an answer as long.
 */
#include <capio/compartment.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "application/trips.h"
#include "bench.h"

static size_t size;
static uint64_t *message;
/* What goes over the socket: the message, or a byte that says it is there. */
static void *carried;
static size_t carried_size;
static int peer;

/* The driver's half. Each end of the answer depends on the other. */
static void answer(uint64_t *first, uint64_t *last)
{
	*first += *last;
	*last ^= *first << 7;
}

static int64_t serve(void *context, uint64_t operation, uint64_t length,
		     const struct morello_cap *packet)
{
	uint64_t first, last, end = length - sizeof(last);

	(void)context;
	(void)operation;
	if (length < sizeof(last) ||
	    !capio_packet_allows(packet, length, CAPIO_READ | CAPIO_WRITE))
		return -EFAULT;
	first = morello_load64(packet, 0);
	last = morello_load64(packet, end);
	answer(&first, &last);
	morello_store64(packet, 0, first);
	morello_store64(packet, end, last);
	return 0;
}

static uint64_t in_compartment(size_t batches)
{
	struct capio_compartment *application = capio_compartment_open(
		"/lib/compartments/round-trips", 0, serve, NULL);
	uint64_t result;

	if (!application ||
	    capio_compartment_call(application, TRIPS_ARGUMENT(1, size), NULL,
				   0, NULL))
		errx(EXIT_FAILURE, "%s", capio_error());
	bench_start();
	if (capio_compartment_call(application, TRIPS_ARGUMENT(batches, size),
				   NULL, 0, &result))
		errx(EXIT_FAILURE, "%s", capio_error());
	bench_stop();
	return result;
}

static void put(void)
{
	if (send(peer, carried, carried_size, 0) != (ssize_t)carried_size)
		err(EXIT_FAILURE, "cannot send a message");
}

static bool get(void)
{
	return recv(peer, carried, carried_size, MSG_WAITALL) ==
	       (ssize_t)carried_size;
}

static void trip(void)
{
	put();
	if (!get())
		errx(EXIT_FAILURE, "the driver did not answer");
}

static uint64_t between_processes(size_t batches, bool shared)
{
	static char doorbell;
	uint64_t result;
	int sockets[2];
	pid_t driver;

	message = mmap(NULL, size, PROT_READ | PROT_WRITE,
		       (shared ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS, -1,
		       0);
	if (message == MAP_FAILED ||
	    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) ||
	    (driver = fork()) < 0)
		err(EXIT_FAILURE, "cannot start the driver");
	carried = shared ? (void *)&doorbell : message;
	carried_size = shared ? sizeof(doorbell) : size;
	peer = sockets[!driver];
	close(sockets[!!driver]);
	if (!driver) {
		while (get()) {
			answer(message, message + size / sizeof(*message) - 1);
			put();
		}
		_exit(EXIT_SUCCESS);
	}

	make_trips(message, size, 1, trip);
	bench_start();
	result = make_trips(message, size, batches, trip);
	bench_stop();
	close(peer);
	waitpid(driver, NULL, 0);
	return result;
}

uint64_t bench_round_trips(size_t batches)
{
	const char *way = bench_arguments[0];

	size = way && bench_arguments[1] ?
		       strtoul(bench_arguments[1], NULL, 0) :
		       0;
	if (size < 16 || size > MAX_MESSAGE || size & (size - 1))
		errx(EXIT_FAILURE,
		     "round-trips takes a way, and a power of two from 16 to %d",
		     MAX_MESSAGE);
	if (!strcmp(way, "compartment"))
		return in_compartment(batches);
	if (!strcmp(way, "socket") || !strcmp(way, "shared"))
		return between_processes(batches, !strcmp(way, "shared"));
	errx(EXIT_FAILURE, "the ways are compartment, socket and shared");
}
