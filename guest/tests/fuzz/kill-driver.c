// SPDX-License-Identifier: BSD-2-Clause
/*
 * Starts a driver and kills it at a random moment, again and again. The driver
 * must print something once it serves, and must not end by itself.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "rng.h"
#include "tally.h"

#define MAX_SERVING_US 30000

static uint64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void cycle(char **driver)
{
	static uint64_t start_up_us;
	uint64_t started = now_us(), moment = random_bits();
	bool early = one_in(2) && start_up_us;
	int output[2], status;
	char byte;
	pid_t pid;

	if (pipe2(output, O_CLOEXEC) || (pid = fork()) < 0)
		err(EXIT_FAILURE, "cannot start %s", *driver);
	if (!pid) {
		dup2(output[1], STDOUT_FILENO);
		execvp(*driver, driver);
		err(EXIT_FAILURE, "cannot run %s", *driver);
	}
	close(output[1]);

	if (!early) {
		poll(&(struct pollfd){ output[0], POLLIN, 0 }, 1, -1);
		start_up_us = now_us() - started;
	}
	usleep(moment % (early ? start_up_us : MAX_SERVING_US));
	if (kill(pid, SIGKILL) || waitpid(pid, &status, 0) < 0)
		err(EXIT_FAILURE, "cannot kill %s", *driver);
	if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		errx(EXIT_FAILURE, "%s ended by itself, with wait status %#x",
		     *driver, status);
	tally("killed",
	      read(output[0], &byte, 1) == 1 ? "serving" : "starting");
	close(output[0]);
}

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(EXIT_FAILURE,
		     "usage: kill-driver SEED CYCLES DRIVER [ARGUMENT...]");
	rng_seed(strtoull(argv[1], NULL, 0));
	for (uint64_t left = strtoull(argv[2], NULL, 0); left; left--)
		cycle(argv + 3);
	tally_print();
	return EXIT_SUCCESS;
}
