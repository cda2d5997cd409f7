// SPDX-License-Identifier: BSD-2-Clause
/*
 * Starts a driver and kills it at a random moment, again and again. The driver
 * must print something once it serves, or with --stops call capio_ready(). It
 * must not end by itself. With --asks, a driver serves only once the host has
 * had a reply from it: we print "ready", and the host then sends SIGUSR1.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

/* Whether the driver has stopped in capio_ready(). Its end is left to be seen. */
static bool has_stopped(pid_t pid, int flags)
{
	siginfo_t news = { 0 };

	waitid(P_PID, pid, &news, WSTOPPED | WEXITED | WNOWAIT | flags);
	return news.si_code == CLD_STOPPED;
}

static void await_reply(pid_t pid)
{
	siginfo_t end = { 0 };
	sigset_t news, before;

	sigemptyset(&news);
	sigaddset(&news, SIGUSR1);
	sigaddset(&news, SIGCHLD);
	sigprocmask(SIG_BLOCK, &news, &before);
	puts("ready");
	fflush(stdout);
	do
		waitid(P_PID, pid, &end, WEXITED | WNOWAIT | WNOHANG);
	while (!end.si_pid && sigwaitinfo(&news, NULL) != SIGUSR1);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

static void cycle(char **driver, bool stops, bool asks)
{
	static uint64_t start_up_us;
	uint64_t started = now_us(), moment = random_bits();
	bool early = one_in(2) && start_up_us;
	int output[2], status;
	bool ready;
	char byte;
	pid_t pid;

	if (pipe2(output, O_CLOEXEC) || (pid = fork()) < 0)
		err(EXIT_FAILURE, "cannot start %s", *driver);
	if (!pid) {
		dup2(stops ? open("/dev/null", O_WRONLY | O_CLOEXEC) :
			     output[1],
		     STDOUT_FILENO);
		execvp(*driver, driver);
		err(EXIT_FAILURE, "cannot run %s", *driver);
	}
	close(output[1]);

	if (!early) {
		if (!stops)
			poll(&(struct pollfd){ output[0], POLLIN, 0 }, 1, -1);
		else if (has_stopped(pid, 0))
			kill(pid, SIGCONT);
		start_up_us = now_us() - started;
		if (asks)
			await_reply(pid);
	}
	usleep(moment % (early ? start_up_us : MAX_SERVING_US));
	ready = stops && (!early || has_stopped(pid, WNOHANG));
	if (kill(pid, SIGKILL) || waitpid(pid, &status, 0) < 0)
		err(EXIT_FAILURE, "cannot kill %s", *driver);
	if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		errx(EXIT_FAILURE, "%s ended by itself, with wait status %#x",
		     *driver, status);
	ready = asks ? !early : ready || read(output[0], &byte, 1) == 1;
	tally("killed", ready ? "serving" : "starting");
	close(output[0]);
}

int main(int argc, char **argv)
{
	bool asks = argc > 3 && !strcmp(argv[3], "--asks");
	bool stops = argc > 3 + asks && !strcmp(argv[3 + asks], "--stops");

	if (argc < 4 + asks + stops)
		errx(EXIT_FAILURE,
		     "usage: kill-driver SEED CYCLES [--asks] [--stops] DRIVER [ARGUMENT...]");
	rng_seed(strtoull(argv[1], NULL, 0));
	for (uint64_t left = strtoull(argv[2], NULL, 0); left; left--)
		cycle(argv + 3 + asks + stops, stops, asks);
	tally_print();
	return EXIT_SUCCESS;
}
