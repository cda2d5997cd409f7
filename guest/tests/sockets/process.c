// SPDX-License-Identifier: BSD-2-Clause
/* Signals, children, and every way for a program to end. */
#include "probe.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATTERN_PERIOD 251

static int ticking_fd;

/* Byte number n of all that this sends is n % PATTERN_PERIOD. */
static long send_pattern(int fd, long size)
{
	static long sent;

	for (long end = sent + size, step; sent < end; sent += step) {
		step = end - sent < (long)sizeof(data) ? end - sent :
							 (long)sizeof(data);
		for (long i = 0; i < step; i++)
			data[i] = (sent + i) % PATTERN_PERIOD;
		step = write(fd, data, step);
		if (step < 0)
			return -1;
	}
	return size;
}

static long set_alarm(void (*handler)(int), int flags, long microseconds,
		      long interval)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };
	struct itimerval timer = { { 0, interval }, { 0, microseconds } };

	return sigaction(SIGALRM, &action, NULL) ?:
		       setitimer(ITIMER_REAL, &timer, NULL);
}

static void say(int signal)
{
	(void)signal;
	if (write(STDOUT_FILENO, "SIGALRM\n", 8) < 0)
		abort();
}

static void tick(int signal)
{
	int error = errno;

	(void)signal;
	send(ticking_fd, "\xff", 1, MSG_DONTWAIT);
	errno = error;
}

static void leave_at_once(int signal)
{
	(void)signal;
	_exit(EXIT_SUCCESS);
}

static long block(int signal)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	return sigprocmask(SIG_BLOCK, &set, NULL);
}

static long is_default(int signal)
{
	struct sigaction action;

	return sigaction(signal, NULL, &action) ?: action.sa_handler == SIG_DFL;
}

/* Is nearly always in malloc(), with its lock held. */
static long exit_within_malloc(void)
{
	set_alarm(leave_at_once, 0, 5000, 0);
	for (;;) {
		void *volatile memory = calloc(1, 4000);

		free(memory);
	}
	return -1;
}

/* Is nearly always in the layer, with its lock held. */
static long exit_within_a_call(int fd)
{
	set_alarm(leave_at_once, 0, 5000, 0);
	for (;;)
		recv(fd, data, 1, MSG_DONTWAIT);
	return -1;
}

/* Gives the result of a write, from a child that then exits as usual. */
static long write_in_child(int fd)
{
	int status;

	if (!fork())
		exit(write(fd, "child", 5) < 0 ? errno : 0);
	errno = wait(&status) < 0 ? errno : WEXITSTATUS(status);
	return errno ? -1 : 0;
}

/* The ways in which an exec can fail, though the file may be executed. */
static long exec_badly(int way)
{
	static char word[200000];
	char *argv[] = { "true", way == E2BIG ? word : NULL, NULL };
	char path[] = "/tmp/exec-XXXXXX";
	const char *text = way == ENOENT ? "#!/missing\n" : "no program\n";
	int fd, error;

	memset(word, 'x', sizeof(word) - 1);
	if (way == E2BIG || way == EACCES)
		return execv(way == E2BIG ? "/bin/true" : "/tmp", argv);
	fd = mkstemp(path);
	if (fd < 0 || fchmod(fd, 0700) || write(fd, text, strlen(text)) < 0)
		err(EXIT_FAILURE, "%s", path);
	if (way != ETXTBSY)
		close(fd);
	execv(path, argv);
	error = errno;
	unlink(path);
	errno = error;
	return -1;
}

/* Leaves one, for the socket with which each script ends. */
static long use_all_descriptors(void)
{
	while (fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) >= 0)
		;
	return errno == EMFILE ? close(getdtablesize() - 1) : -1;
}

long process_call(const char *name, long a, long b)
{
	CALL("pattern", send_pattern(a, b));
	CALL("alarm", set_alarm(say, b, a * 1000, 0));
	CALL("tick", (ticking_fd = a, set_alarm(tick, SA_RESTART, b, b)));
	CALL("block", block(a));
	CALL("raise", raise(a));
	CALL("default", signal(a, SIG_DFL) == SIG_ERR ? -1 : 0);
	CALL("is-default", is_default(a));
	CALL("fork", write_in_child(a));
	CALL("system", system("true"));
	CALL("popen", pclose(popen("true", "r")));
	CALL("use-all-descriptors", use_all_descriptors());
	CALL("exec", execlp(a ? "missing" : "true", "true", NULL));
	CALL("exec-badly", exec_badly(a));
	CALL("exec-echo", execlp("echo", "echo", "new program", NULL));
	CALL("raw-exec", syscall(SYS_execve, "/bin/true",
				 (char *[]){ "true", NULL }, environ));
	CALL("exit", (exit(a), 0));
	CALL("_exit", (_exit(a), 0));
	CALL("_Exit", (_Exit(a), 0));
	CALL("quick-exit", (quick_exit(a), 0));
	CALL("raw-exit", syscall(SYS_exit_group, a));
	CALL("thread-exit", (pthread_exit(NULL), 0));
	CALL("abort", (abort(), 0));
	CALL("exit-within-malloc", exit_within_malloc());
	CALL("exit-within-a-call", exit_within_a_call(a));
	errx(EXIT_USAGE, "no call is named %s", name);
}
