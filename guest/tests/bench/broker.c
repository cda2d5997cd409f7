// SPDX-License-Identifier: BSD-2-Clause
/*
 * The message broker of the MMCaps paper, on pipes and on movable buffers.
 *
 * Each client sends @count messages of a page to the next, all by way of the
 * broker, and sends a new one for each that it gets. It writes two words of a
 * message and reads two. Both transports move all that is waiting in one system
 * call, and sleep when nothing is.
 */
#include <capio/buffer.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define CLIENTS	  4
#define BATCH	  CAPIO_BUFFER_BATCH
#define LAST_WORD (CAPIO_BUFFER_SIZE / sizeof(uint64_t) - 1)
/* The two pipes of a client hold every message between them: no deadlock. */
#define PIPE_SIZE (1 << 20)

_Static_assert(BATCH <= CAPIO_BUFFER_QUOTA / CLIENTS, "one may hold them all");

struct client {
	uint64_t number;
	size_t in_flight, count;
	size_t sent, received;
	uint64_t sum;
};

struct transport {
	void (*prepare)(void);
	void (*run_client)(struct client *client);
	void (*run_broker)(size_t total);
};

static struct shared {
	uint64_t sums[CLIENTS];
	uint32_t ids[CLIENTS];
} *shared;
static int arrived[2], gate[2];

#define MUST(condition)                                                \
	do {                                                           \
		if (!(condition))                                      \
			err(EXIT_FAILURE, "broker: %s %s", #condition, \
			    capio_error());                            \
	} while (0)

/* A client is ready, and waits for the clock to start. */
static void line_up(void)
{
	char byte = 0;

	MUST(write(arrived[1], &byte, 1) == 1);
	MUST(!read(gate[0], &byte, 1));
}

static uint64_t next_word(struct client *client)
{
	return ++client->sent * CLIENTS + client->number;
}

/* It depends on the order of arrival, and on whom the broker named. */
static void account(struct client *client, uint64_t source, uint64_t first,
		    uint64_t last)
{
	client->sum = client->sum * 1000003 + first * (source + 1) + ~last;
	client->received++;
}

static size_t due(const struct client *client, size_t received)
{
	return MIN(received, client->count - client->sent);
}

/* Pipes */

struct packet {
	uint64_t source, destination;
	uint64_t words[LAST_WORD + 1];
};

static int to_broker[CLIENTS][2], to_client[CLIENTS][2];

static void open_pipe(int ends[2])
{
	MUST(!pipe(ends) && fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE) > 0);
}

static void prepare_pipes(void)
{
	for (size_t i = 0; i < CLIENTS; i++) {
		open_pipe(to_broker[i]);
		open_pipe(to_client[i]);
	}
}

/* Reads what is waiting, and the rest of the last packet. Returns how many. */
static size_t read_packets(int fd, struct packet *packets)
{
	size_t bytes = 0, wanted = BATCH * sizeof(*packets);

	do {
		ssize_t got = read(fd, (char *)packets + bytes, wanted - bytes);

		MUST(got > 0);
		bytes += got;
		wanted = roundup(bytes, sizeof(*packets));
	} while (bytes < wanted);
	return bytes / sizeof(*packets);
}

static void write_packets(int fd, const struct packet *packets, size_t count)
{
	ssize_t size = count * sizeof(*packets);

	MUST(!size || write(fd, packets, size) == size);
}

static void pipe_client(struct client *client)
{
	struct packet *packets = bench_pages(BATCH * sizeof(*packets));
	size_t count = client->in_flight;

	line_up();
	for (;;) {
		count = due(client, count);
		for (size_t i = 0; i < count; i++) {
			packets[i].destination = (client->number + 1) % CLIENTS;
			packets[i].words[0] = next_word(client);
			packets[i].words[LAST_WORD] = ~packets[i].words[0];
		}
		write_packets(to_broker[client->number][1], packets, count);
		if (client->received == client->count)
			return;
		count = read_packets(to_client[client->number][0], packets);
		for (size_t i = 0; i < count; i++)
			account(client, packets[i].source, packets[i].words[0],
				packets[i].words[LAST_WORD]);
	}
}

static void forward_packets(size_t source, struct packet *packets, size_t count)
{
	for (size_t first = 0, end = 0; first < count; first = end) {
		uint64_t destination = packets[first].destination;

		while (end < count && packets[end].destination == destination)
			packets[end++].source = source;
		MUST(destination < CLIENTS);
		write_packets(to_client[destination][1], &packets[first],
			      end - first);
	}
}

static void pipe_broker(size_t total)
{
	static struct packet packets[BATCH];
	struct pollfd clients[CLIENTS];

	for (size_t i = 0; i < CLIENTS; i++)
		clients[i] = (struct pollfd){ to_broker[i][0], POLLIN, 0 };
	while (total) {
		MUST(poll(clients, CLIENTS, -1) > 0);
		for (size_t i = 0; i < CLIENTS; i++) {
			size_t count;

			if (!clients[i].revents)
				continue;
			count = read_packets(clients[i].fd, packets);
			forward_packets(i, packets, count);
			total -= count;
		}
	}
}

/* Buffers. A note is the destination on the way in, and the source after. */

static struct capio_buffers *broker;

static void prepare_buffers(void)
{
	MUST(broker = capio_buffers_join(NULL));
}

static size_t receive(struct capio_buffers *self,
		      struct capio_message *messages)
{
	MUST(!capio_buffer_wait(self, -1));
	return capio_buffer_receive(self, messages, BATCH);
}

static void buffer_client(struct client *client)
{
	struct capio_buffers *self = capio_buffers_join(NULL);
	struct capio_message messages[BATCH];
	size_t count = client->in_flight;

	MUST(self && !capio_buffer_alloc(self, messages, count));
	shared->ids[client->number] = self->id;
	line_up();
	for (;;) {
		count = due(client, count);
		for (size_t i = 0; i < count; i++) {
			const struct morello_cap *words =
				capio_buffer_cap(self, &messages[i]);
			uint64_t word = next_word(client);

			messages[i].length = CAPIO_BUFFER_SIZE;
			messages[i].note = (client->number + 1) % CLIENTS;
			morello_store64(words, 0, word);
			morello_store64(words, LAST_WORD * 8, ~word);
		}
		MUST(!capio_buffer_send(self, broker->id, messages, count));
		if (client->received == client->count)
			return;
		count = receive(self, messages);
		for (size_t i = 0; i < count; i++) {
			const struct morello_cap *words =
				capio_buffer_cap(self, &messages[i]);

			account(client, messages[i].note,
				morello_load64(words, 0),
				morello_load64(words, LAST_WORD * 8));
		}
	}
}

static uint64_t number_of(uint32_t id)
{
	for (size_t i = 0; i < CLIENTS; i++)
		if (shared->ids[i] == id)
			return i;
	errx(EXIT_FAILURE, "broker: member %u is no client", id);
}

static void buffer_broker(size_t total)
{
	struct capio_message messages[BATCH];

	while (total) {
		size_t count = receive(broker, messages);

		for (size_t first = 0, end = 0; first < count; first = end) {
			uint64_t destination = messages[first].note;

			for (; end < count && messages[end].note == destination;
			     end++)
				messages[end].note =
					number_of(messages[end].sender);
			MUST(destination < CLIENTS);
			MUST(!capio_buffer_send(broker,
						shared->ids[destination],
						&messages[first], end - first));
		}
		total -= count;
	}
}

/* Both */

static pid_t start_client(const struct transport *transport,
			  struct client client)
{
	pid_t pid = fork();

	MUST(pid >= 0);
	if (pid)
		return pid;
	MUST(!prctl(PR_SET_PDEATHSIG, SIGKILL) && !close(gate[1]));
	transport->run_client(&client);
	shared->sums[client.number] = client.sum;
	MUST(write(arrived[1], "", 1) == 1);
	for (;;)
		pause();
}

static void await_clients(void)
{
	char byte;

	for (size_t i = 0; i < CLIENTS; i++)
		MUST(read(arrived[0], &byte, 1) == 1);
}

static uint64_t run(const struct transport *transport, size_t in_flight,
		    size_t count)
{
	pid_t pids[CLIENTS];
	uint64_t sum = 0;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(shared != MAP_FAILED && !pipe(arrived) && !pipe(gate));
	/* A client that ends before we do has failed, and has said why. */
	signal(SIGCHLD, _exit);
	transport->prepare();
	for (size_t i = 0; i < CLIENTS; i++)
		pids[i] = start_client(transport,
				       (struct client){ .number = i,
							.in_flight = in_flight,
							.count = count });
	await_clients();

	bench_start();
	close(gate[1]);
	transport->run_broker(CLIENTS * count);
	await_clients();
	bench_stop();

	signal(SIGCHLD, SIG_DFL);
	for (size_t i = 0; i < CLIENTS; i++) {
		MUST(!kill(pids[i], SIGKILL) && waitpid(pids[i], NULL, 0) > 0);
		sum = sum * 31 + shared->sums[i];
	}
	return sum;
}

static const struct transport pipes = { prepare_pipes, pipe_client,
					pipe_broker };
static const struct transport buffers = { prepare_buffers, buffer_client,
					  buffer_broker };

#define DEFINE_WORK(transport, in_flight)                             \
	uint64_t bench_broker_##transport##_##in_flight(size_t count) \
	{                                                             \
		return run(&transport, in_flight, count);             \
	}

DEFINE_WORK(pipes, 1)
DEFINE_WORK(pipes, 4)
DEFINE_WORK(pipes, 64)
DEFINE_WORK(buffers, 1)
DEFINE_WORK(buffers, 4)
DEFINE_WORK(buffers, 64)
