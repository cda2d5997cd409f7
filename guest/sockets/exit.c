// SPDX-License-Identifier: BSD-2-Clause
/*
 * The calls that end the program. exit(), quick_exit() and a return from main()
 * come to _exit(), after their handlers have run and stdio has been flushed.
 *
 * All of this may run in a signal handler, so it keeps off malloc() and stdio's
 * streams.
 */
#include "exit.h"
#include "../drivers/lwip/port.h"
#include "socket.h"
#include "wrap.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <lwip/priv/tcp_priv.h>
#include <sys/param.h>
#include <unistd.h>

/* How long we wait with no progress. For data, CAPIO_DRAIN_SECONDS says. */
#define DEFAULT_DATA_SECONDS 30
#define OUR_FIN_MS	     3000
#define PEERS_FIN_MS	     200

extern typeof(write) REAL(write);

static bool prepared;
static uint64_t data_patience_ms;

int prepare_for_exit(void)
{
	const char *text = getenv("CAPIO_DRAIN_SECONDS");
	long seconds = DEFAULT_DATA_SECONDS;
	char *end;

	if (prepared)
		return 0;
	if (text) {
		seconds = strtol(text, &end, 10);
		if (*end || seconds < 1 || seconds > INT_MAX) {
			warnx("CAPIO_DRAIN_SECONDS must be a whole number from 1 to %d",
			      INT_MAX);
			return -EINVAL;
		}
	}
	data_patience_ms = seconds * 1000;
	prepared = true;
	catch_fatal_signals();
	return 0;
}

/* Counts the bytes that peers lack, and returns how long that is worth. */
static uint64_t patience(size_t *bytes)
{
	bool unsent = port_has_unsent(), peer_is_open = false;

	*bytes = 0;
	for (struct tcp_pcb *pcb = tcp_active_pcbs; pcb; pcb = pcb->next) {
		*bytes += unacknowledged(pcb);
		unsent |= pcb->unsent || pcb->unacked;
		peer_is_open = true;
	}
	if (*bytes)
		return data_patience_ms;
	return unsent ? OUR_FIN_MS : peer_is_open ? PEERS_FIN_MS : 0;
}

static void await_peers(void)
{
	size_t fewest = SIZE_MAX, bytes;
	uint64_t progress = 0, limit;

	while ((limit = patience(&bytes))) {
		if (bytes < fewest) {
			fewest = bytes;
			progress = lwip_port_now();
		} else if (lwip_port_now() - progress > limit) {
			break;
		}
		while (!lwip_port_due())
			capio_relax();
		lwip_port_poll();
	}
}

/* A reset tells a peer that its stream is cut, and not merely at an end. */
static void give_up(void)
{
	struct tcp_pcb *pcb, *next;

	for (pcb = tcp_active_pcbs; pcb; pcb = next) {
		next = pcb->next;
		if (unacknowledged(pcb))
			reset_connection(pcb);
		lwip_port_flush();
	}
}

static bool drain(void)
{
	unsigned long before = connections_cut;
	char text[160];
	int size;

	end_all_sockets();
	await_peers();
	give_up();
	if (connections_cut == before)
		return true;
	size = snprintf(
		text, sizeof(text),
		"%.32s: sent data was lost, on %lu connection(s) whose peer took none for %lu s\n",
		program_invocation_short_name, connections_cut - before,
		data_patience_ms / 1000);
	REAL(write)(STDERR_FILENO, text, size);
	return false;
}

/* After a fault within the layer, its state is not to be trusted. */
static bool can_drain(void)
{
	return polling_started() && !signal_state.in_layer && !is_child();
}

bool drain_for_exit(void)
{
	if (!can_drain())
		return true;
	enter();
	return drain();
}

WRAP(void, _exit, int status)
{
	REAL(_exit)(drain_for_exit() || status ? status : EXIT_FAILURE);
}

/* Sockets outlast an exec that plainly cannot work, as in a search of PATH. */
static int drain_for_exec(int folder, const char *path, int flags)
{
	if (!can_drain() || faccessat(folder, path, X_OK, flags | AT_EACCESS))
		return 0;
	enter();
	return leave(drain() ? 0 : -ETIMEDOUT);
}

WRAP(int, execve, const char *path, char *const argv[], char *const envp[])
{
	return drain_for_exec(AT_FDCWD, path, 0) ?:
						   REAL(execve)(path, argv, envp);
}

WRAP(int, execveat, int folder, const char *path, char *const argv[],
     char *const envp[], int flags)
{
	return drain_for_exec(folder, path, flags) ?:
		       REAL(execveat)(folder, path, argv, envp, flags);
}

WRAP(int, fexecve, int fd, char *const argv[], char *const envp[])
{
	return drain_for_exec(fd, "", AT_EMPTY_PATH) ?:
		       REAL(fexecve)(fd, argv, envp);
}
