// SPDX-License-Identifier: BSD-2-Clause
/*
 * PID 1. Sets the policy, locks it against everyone, root included, tells the
 * harness that the guest is ready, serves its requests, and keeps a shell on
 * the console.
 */
#include <capio/capio.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "init.h"
#include "record.h"

#define MANIFEST     "/etc/capio/manifest"
#define MANIFESTS    MANIFEST "*"
#define POLICY_LATER "/etc/capio/later"
#define CONSOLE	     "/dev/ttyAMA0"
#define RESULTS_PORT "/dev/vport*p1"
#define PORT_WAIT_MS 10000

static pid_t shell;

_Noreturn void fail(const char *step, const char *reason)
{
	warnx("%s: %s", step, reason);
	record_begin("failed");
	record_string("step", step);
	record_string("reason", reason);
	record_send();
	for (;;)
		pause();
}

/* The port appears only after its driver has talked to the device. */
static void open_results_channel(void)
{
	glob_t port;
	int fd;

	for (int waited = 0; glob(RESULTS_PORT, 0, NULL, &port); waited++) {
		if (waited == PORT_WAIT_MS)
			errx(EXIT_FAILURE,
			     "no results channel: %s did not appear",
			     RESULTS_PORT);
		usleep(1000);
	}
	fd = open(port.gl_pathv[0], O_RDWR);
	if (fd < 0 || dup2(fd, RECORD_FD) < 0)
		err(EXIT_FAILURE, "cannot open %s", port.gl_pathv[0]);
	if (fd != RECORD_FD)
		close(fd);
	globfree(&port);
}

static void load_policy(const char *slicer_parameters)
{
	glob_t manifests;

	bind_devices(slicer_parameters);
	if (glob(MANIFESTS, 0, NULL, &manifests))
		fail(MANIFESTS, "no such file");
	for (size_t i = 0; i < manifests.gl_pathc; i++)
		if (capio_load_manifest(manifests.gl_pathv[i]))
			fail("manifest", capio_error());
	globfree(&manifests);
	if (capio_lock())
		fail("locking the manifest", capio_error());
}

static pid_t start_shell(void)
{
	pid_t pid = fork();
	sigset_t none;
	int tty;

	if (pid < 0)
		fail("starting the shell", strerror(errno));
	if (pid)
		return pid;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	tty = open(CONSOLE, O_RDWR | O_CLOEXEC);
	if (tty < 0 || ioctl(tty, TIOCSCTTY, 1) ||
	    dup2(tty, STDIN_FILENO) < 0 || dup2(tty, STDOUT_FILENO) < 0 ||
	    dup2(tty, STDERR_FILENO) < 0)
		fail(CONSOLE, strerror(errno));
	/* The harness knows these prompts: see capio/machine/console.py. */
	setenv("PS1", "capio# ", true);
	setenv("PS2", "capio> ", true);
	execl("/bin/sh", "sh", NULL);
	fail("/bin/sh", strerror(errno));
}

/* Returns a descriptor that is readable when a child has ended. */
static int watch_children(void)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	if (fd < 0 || sigprocmask(SIG_BLOCK, &signals, NULL))
		fail("signalfd", strerror(errno));
	return fd;
}

void finish_boot(const char *slicer_parameters)
{
	/* A guest without a manifest has no device, so no policy to protect. */
	if (!access(MANIFEST, F_OK))
		load_policy(slicer_parameters);
	record_layout();
	record_begin("ready");
	record_send();
	shell = start_shell();
}

static _Noreturn void serve(int ended_children)
{
	struct pollfd watched[] = {
		{ .fd = RECORD_FD, .events = POLLIN },
		{ .fd = ended_children, .events = POLLIN },
	};
	struct pollfd *harness = &watched[0], *children = &watched[1];
	struct signalfd_siginfo info;
	pid_t ended;

	for (;;) {
		if (poll(watched, sizeof(watched) / sizeof(*watched), -1) < 0)
			continue;
		if (harness->revents && !serve_request())
			harness->fd = -1;
		if (read(children->fd, &info, sizeof(info)) < 0)
			continue;
		while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
			if (ended == shell)
				shell = start_shell();
	}
}

int main(void)
{
	int ended_children;

	mount_kernel_files();
	open_results_channel();
	check_unpacked();
	set_up_environment();
	ended_children = watch_children();

	/* An answer must not wait for the time slice of a driver that polls. */
	if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK,
			       &(struct sched_param){ .sched_priority = 1 }))
		fail("raising its priority", strerror(errno));

	/* One boot can then be saved here, and serve any number of policies. */
	if (unlink(POLICY_LATER)) {
		finish_boot("");
	} else {
		record_begin("waiting");
		record_send();
	}
	serve(ended_children);
}
