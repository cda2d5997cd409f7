// SPDX-License-Identifier: BSD-2-Clause
/*
 * The calls that end the program. exit(), quick_exit() and a return from main()
 * come to _Exit(), after their handlers have run and stdio has been flushed.
 *
 * All of this may run in a signal handler, so it keeps off malloc(), and off
 * stdio's streams unless exit() has used them already.
 */
#include "exit.h"
#include "../lwip/port.h"
#include "neighbours.h"
#include "socket.h"
#include "wrap.h"

#include <err.h>
#include <limits.h>
#include <lwip/priv/tcp_priv.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* How long we wait with no progress. For data, CAPIO_DRAIN_SECONDS says. */
#define DEFAULT_DATA_SECONDS 30
#define OUR_FIN_MS	     3000
#define PEERS_FIN_MS	     200

extern typeof(write) REAL(write);

static bool prepared, in_exit;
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

/* What the peers lack: bytes of streams, and packets of datagrams. */
static size_t undelivered(void)
{
	size_t amount = packets_held + port_queued_datagrams();

	for (struct tcp_pcb *pcb = tcp_active_pcbs; pcb; pcb = pcb->next) {
		const struct socket *socket = pcb->callback_arg;

		if (unacknowledged(pcb) && !(socket && resets_on_close(socket)))
			amount += unacknowledged(pcb);
	}
	return amount;
}

static void poll_when_due(void)
{
	while (!lwip_port_due())
		capio_relax();
	poll_card();
}

static bool await_delivery(void)
{
	size_t least = SIZE_MAX, amount;
	uint64_t progress = 0;

	while ((amount = undelivered())) {
		if (amount < least) {
			least = amount;
			progress = lwip_port_now();
		} else if (lwip_port_now() - progress > data_patience_ms) {
			return false;
		}
		poll_when_due();
	}
	return true;
}

static uint64_t patience_for_fins(void)
{
	bool unsent = port_has_unsent();

	for (struct tcp_pcb *pcb = tcp_active_pcbs; pcb; pcb = pcb->next)
		unsent |= pcb->unsent || pcb->unacked;
	return unsent ? OUR_FIN_MS : tcp_active_pcbs ? PEERS_FIN_MS : 0;
}

static void await_fins(void)
{
	uint64_t start = lwip_port_now();

	while (lwip_port_now() - start < patience_for_fins())
		poll_when_due();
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
	drop_held_packets();
	datagrams_unsent += port_queued_datagrams();
}

__attribute__((format(printf, 1, 2))) static void say(const char *format, ...)
{
	char text[160];
	va_list arguments;
	int size;

	size = snprintf(text, sizeof(text),
			"%.32s: ", program_invocation_short_name);
	va_start(arguments, format);
	vsnprintf(text + size, sizeof(text) - size, format, arguments);
	va_end(arguments);
	REAL(write)(STDERR_FILENO, text, strlen(text));
}

/* Each is told of once. Returns whether there were any to tell of. */
static bool report_unsent_datagrams(void)
{
	static unsigned long reported;
	unsigned long count = datagrams_unsent - reported;

	if (count)
		say("sent data was lost: %lu datagram(s) never left, for want of an answer to ARP or of room in the card\n",
		    count);
	reported = datagrams_unsent;
	return count;
}

bool can_drain(void)
{
	/* After a fault within the layer, its state is not to be trusted. */
	return polling_started() && !signal_state.in_layer && !is_child();
}

bool drain_for_exit(void)
{
	unsigned long before;

	if (!can_drain())
		return true;
	enter();
	before = connections_cut;
	connections_cut += connections_timed_out();
	end_all_sockets();
	if (await_delivery())
		await_fins();
	else
		give_up();
	report_unsent_datagrams();
	if (connections_cut != before)
		say("sent data was lost, on %lu connection(s) whose peer took none for %lu s\n",
		    connections_cut - before, data_patience_ms / 1000);
	return connections_cut == before && !datagrams_unsent;
}

int drain_for_exec(void)
{
	unsigned long before;
	int result = 0;

	enter();
	before = connections_cut;
	if (!await_delivery() || connections_cut != before ||
	    connections_timed_out()) {
		/* A search of PATH would hide the error number. */
		say("cannot exec, because a peer has not taken what was sent to it\n");
		result = -ETIMEDOUT;
	} else if (report_unsent_datagrams()) {
		result = -EHOSTUNREACH;
	} else {
		end_all_sockets();
		await_fins();
	}
	pass_turn();
	leave(0);
	return result;
}

__attribute__((destructor)) static void note_exit(void)
{
	in_exit = true;
}

WRAP(void, _Exit, int status)
{
	bool delivered = drain_for_exit();

	/* Our words have no place in a stream of the program's. */
	if (in_exit && polling_started() && !is_child() &&
	    !find_file(STDERR_FILENO)) {
		report_counters(stderr);
		fflush(stderr);
	}
	REAL(_Exit)(delivered || status ? status : EXIT_FAILURE);
}
