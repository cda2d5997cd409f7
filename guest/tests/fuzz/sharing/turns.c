// SPDX-License-Identifier: BSD-2-Clause
/* Gives the workers their turns, and replaces those that end. */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../../attacks/sweep/attempt.h"
#include "sharing.h"

#define MAX_TURN     24
#define TURNS_A_LIFE 64

#define for_each_way(way)                                                    \
	for (const struct way *const *way = ways; way < ways + LENGTH(ways); \
	     way++)

struct turn {
	uint64_t seed;
	uint64_t steps; /* none: time to end */
};

unsigned int worker;

static const struct way *const ways[] = { &grants_way, &buffers_way };
static struct {
	pid_t pid;
	int socket;
} workers[1 + WORKERS];

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	return memory;
}

/* It gives nothing back. */
static _Noreturn void end_somehow(void)
{
	static const char *const ends[] = { "exit", "kill", "exec" };
	size_t how = below(LENGTH(ends));

	tally("end", ends[how]);
	tally_print();
	fflush(stdout);
	if (how == 1)
		raise(SIGKILL);
	if (how == 2)
		execlp("true", "true", NULL);
	exit(how ? EXIT_FAILURE : EXIT_SUCCESS);
}

static _Noreturn void work(int socket)
{
	struct turn turn;

	attempt_init();
	for_each_way(way)
		(*way)->enter();
	while (read(socket, &turn, sizeof(turn)) == sizeof(turn)) {
		rng_seed(turn.seed);
		if (!turn.steps)
			end_somehow();
		for_each_way(way)
			if ((*way)->resume)
				(*way)->resume();
		while (turn.steps--)
			PICK(ways)->step();
		insist(write(socket, "", 1) == 1, "cannot end a turn");
	}
	exit(EXIT_FAILURE);
}

static void start(void)
{
	int pair[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) ||
	    (pid = fork()) < 0)
		err(EXIT_FAILURE, "cannot start a worker");
	workers[worker].pid = pid ?: getpid();
	workers[worker].socket = pair[0];
	if (!pid) {
		/* So that every worker sees the end of this process. */
		for (size_t i = 1; i <= WORKERS; i++)
			if (workers[i].pid)
				close(workers[i].socket);
		work(pair[1]);
	}
	close(pair[1]);
}

/* Returns whether the worker is still there afterwards. */
static bool give_turn(uint64_t steps)
{
	const struct turn turn = { random_bits(), steps };
	int socket = workers[worker].socket;
	char done;

	return send(socket, &turn, sizeof(turn), MSG_NOSIGNAL) > 0 &&
	       read(socket, &done, 1) == 1;
}

static void stop(void)
{
	int status;

	give_turn(0);
	if (waitpid(workers[worker].pid, &status, 0) < 0 ||
	    (status && WTERMSIG(status) != SIGKILL))
		errx(EXIT_FAILURE, "worker %u ended wrongly", worker);
	close(workers[worker].socket);
	workers[worker].pid = 0;
	for_each_way(way)
		(*way)->bury();
}

int fuzz_sharing(uint64_t steps)
{
	for_each_way(way)
		(*way)->init();
	while (steps) {
		uint64_t turn = 1 + below(steps < MAX_TURN ? steps : MAX_TURN);

		worker = 1 + below(WORKERS);
		if (!workers[worker].pid)
			start();
		if (!give_turn(turn))
			errx(EXIT_FAILURE, "worker %u gave up", worker);
		if (one_in(TURNS_A_LIFE))
			stop();
		steps -= turn;
	}
	for (worker = 1; worker <= WORKERS; worker++)
		if (workers[worker].pid)
			stop();
	return EXIT_SUCCESS;
}
