// SPDX-License-Identifier: BSD-2-Clause
/*
 * Runs a program and tells the harness, from outside, how it ended.
 *
 * The program may be hostile. It gets another uid, a session without a
 * terminal, and no descriptor but two pipes, so all that it can put into a
 * record is the text of its own output. The fatal signal's code and address
 * come from the kernel, through ptrace.
 */
#include <elf.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backtrace.h"
#include "record.h"
#include "supervise.h"
#include "threads.h"

#define EXIT_CANNOT_RUN 127
#define FIRST_WINDOW	(1UL << 47)

enum {
	STDOUT,
	STDERR,
	STREAMS
};

struct delivery {
	bool seen;
	siginfo_t info;
	unsigned long pc, lr, frame;
	struct backtrace callers; /* once it has proved fatal */
};

struct job {
	long id;
	uid_t uid;
	bool traced;
	bool hold;
	char **argv;
	bool follow;
	pid_t pid;
	struct threads threads;
	bool purecap; /* the last executable that it ran */
	bool ending;
	bool held;
	bool alone; /* it is ending, and those processes have gone */
	bool child_faulted;
	int output[STREAMS];
	struct delivery last[NSIG];
	struct delivery last_to_child;
};

static void begin(const struct job *job, const char *kind)
{
	record_begin(kind);
	record_number("id", job->id);
}

/* Takes one pipeful at most, so that a flood cannot starve the other duties. */
static void relay_output(struct job *job)
{
	static const char *const names[STREAMS] = { "stdout", "stderr" };
	char text[RECORD_TEXT_MAX];

	for (int stream = 0; stream < STREAMS; stream++) {
		/* The program can enlarge its pipe. A closed one gives -1. */
		ssize_t left = fcntl(job->output[stream], F_GETPIPE_SZ);

		while (left > 0) {
			ssize_t size =
				read(job->output[stream], text, sizeof(text));

			if (size == 0) {
				close(job->output[stream]);
				job->output[stream] = -1;
			}
			if (size <= 0)
				break;
			begin(job, "output");
			record_string("stream", names[stream]);
			record_bytes("data", text, size);
			record_send();
			left -= size;
		}
	}
}

static bool is_fault(const siginfo_t *info)
{
	int signo = info->si_signo;

	return info->si_code > 0 &&
	       (signo == SIGSEGV || signo == SIGBUS || signo == SIGILL ||
		signo == SIGFPE || signo == SIGTRAP);
}

static void record_signal(int signo, const struct delivery *fatal)
{
	record_number("signal", signo);
	if (!fatal->seen)
		return;
	record_number("si_code", fatal->info.si_code);
	record_address("pc", fatal->pc);
	record_address("lr", fatal->lr);
	record_addresses("callers", fatal->callers.returns,
			 fatal->callers.depth);
	if (is_fault(&fatal->info))
		record_address("si_addr", (unsigned long)fatal->info.si_addr);
}

static void report_end(struct job *job, const char *kind, int status)
{
	relay_output(job);
	begin(job, kind);
	record_number("purecap", job->purecap);
	if (WIFEXITED(status))
		record_number("status", WEXITSTATUS(status));
	else
		record_signal(WTERMSIG(status), &job->last[WTERMSIG(status)]);
	record_send();
}

static void report_stop(struct job *job)
{
	relay_output(job);
	record_layout();
	begin(job, "stopped");
	record_send();
}

static void report_if_alone(struct job *job)
{
	if (!job->follow || !job->ending || job->alone ||
	    threads_have_children(&job->threads))
		return;
	job->alone = true;
	relay_output(job);
	begin(job, "alone");
	record_send();
}

static void note_signal(const struct job *job, pid_t thread,
			struct delivery *delivery)
{
	struct user_regs_struct regs = { 0 };
	struct iovec set = { &regs, sizeof(regs) };

	delivery->seen =
		!ptrace(PTRACE_GETSIGINFO, thread, 0, &delivery->info) &&
		!ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &set);
	delivery->pc = regs.pc;
	delivery->lr = regs.regs[30];
	delivery->frame = regs.regs[29];
	/* It may live on, and close more windows than the slicer remembers. */
	if (job->follow && delivery->info.si_signo == SIGSEGV &&
	    delivery->info.si_code == SEGV_MAPERR &&
	    (unsigned long)delivery->info.si_addr >= FIRST_WINDOW)
		record_layout();
}

static void note_death(pid_t thread, struct delivery *fatal)
{
	if (fatal->seen)
		backtrace_take(&fatal->callers, thread, fatal->frame);
}

/* Only the first fault that kills a child is reported. */
static void at_child_exit(struct job *job, pid_t thread)
{
	unsigned long status;

	if (!job->follow || job->child_faulted ||
	    ptrace(PTRACE_GETEVENTMSG, thread, 0, &status) ||
	    !WIFSIGNALED(status) || WTERMSIG(status) != SIGSEGV)
		return;
	job->child_faulted = true;
	note_death(thread, &job->last_to_child);
	relay_output(job);
	record_layout();
	begin(job, "childfaulted");
	record_signal(SIGSEGV, &job->last_to_child);
	record_send();
}

/*
 * When the program ends with this thread, it is past its last instruction but
 * still has its files and mappings. Once they go, the slicer resets the device
 * and scrubs its memory, which would erase the evidence of an attack.
 */
static void at_exit(struct job *job, pid_t thread)
{
	unsigned long status;

	if (job->ending || ptrace(PTRACE_GETEVENTMSG, thread, 0, &status) ||
	    !threads_exit(&job->threads, thread, status))
		return;
	job->ending = true;
	if (WIFSIGNALED(status))
		note_death(thread, &job->last[WTERMSIG(status)]);
	record_layout();
	job->held = job->hold;
	if (job->held)
		report_end(job, "held", status);
}

static void release(struct job *job)
{
	if (job->held)
		threads_continue(&job->threads);
	job->held = job->hold = false;
}

/* ptrace fails here only if the thread was just killed, which waitpid reports. */
static void handle_trace_stop(struct job *job, pid_t thread, int status)
{
	long signo = WSTOPSIG(status);
	int event = status >> 16;
	/* Even without -F, clone() can make a process that we trace. */
	bool own = threads_include(&job->threads, thread);

	if (event == PTRACE_EVENT_STOP && signo != SIGTRAP) {
		ptrace(PTRACE_LISTEN, thread, 0, 0);
		if (thread == threads_first_live(&job->threads))
			report_stop(job);
		return;
	}
	if (event == PTRACE_EVENT_EXIT)
		(own ? at_exit : at_child_exit)(job, thread);
	if (event == PTRACE_EVENT_EXEC)
		threads_forget(&job->threads, thread);
	if (event == PTRACE_EVENT_EXEC && thread == job->pid)
		job->purecap = is_purecap(thread);
	if (!event && (own || signo == SIGSEGV))
		note_signal(job, thread,
			    own ? &job->last[signo] : &job->last_to_child);
	if (!(own && job->held))
		ptrace(PTRACE_CONT, thread, 0, event ? 0 : signo);
}

/* Returns false once the program is gone. */
static bool handle_changes(struct job *job)
{
	pid_t thread;
	int status;

	while ((thread = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) >
	       0) {
		if (WIFSTOPPED(status) && job->traced) {
			handle_trace_stop(job, thread, status);
		} else if (WIFSTOPPED(status)) {
			report_stop(job);
		} else if (thread == job->pid) {
			report_end(job, "ended", status);
			return false;
		} else {
			threads_forget(&job->threads, thread);
		}
	}
	report_if_alone(job);
	return true;
}

static void become_program(const struct job *job, int pipes[STREAMS][2],
			   int gate)
{
	sigset_t none;
	char byte;

	sigemptyset(&none);
	if (dup2(pipes[STDOUT][1], STDOUT_FILENO) < 0 ||
	    dup2(pipes[STDERR][1], STDERR_FILENO) < 0 ||
	    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) < 0 ||
	    read(gate, &byte, 1) != 1 || close_range(RECORD_FD, ~0U, 0) ||
	    setsid() < 0 || sigprocmask(SIG_SETMASK, &none, NULL))
		err(EXIT_CANNOT_RUN, "cannot isolate %s", job->argv[0]);
	/* /dev/stdout opens the pipe anew, which only its owner may do. */
	if (job->uid &&
	    (fchown(STDOUT_FILENO, job->uid, job->uid) ||
	     fchown(STDERR_FILENO, job->uid, job->uid) || setgroups(0, NULL) ||
	     setgid(job->uid) || setuid(job->uid) ||
	     prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))
		err(EXIT_CANNOT_RUN, "cannot become uid %u", job->uid);
	execvp(job->argv[0], job->argv);
	err(EXIT_CANNOT_RUN, "cannot run %s", job->argv[0]);
}

static void start(struct job *job)
{
	long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
		       PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL;
	int pipes[STREAMS][2], gate[2];

	if (job->follow)
		options |= PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
	if (pipe(pipes[STDOUT]) || pipe(pipes[STDERR]) || pipe(gate))
		err(EXIT_FAILURE, "pipe");
	job->pid = fork();
	if (job->pid < 0)
		err(EXIT_FAILURE, "fork");
	if (!job->pid) {
		close(gate[1]);
		become_program(job, pipes, gate[0]);
	}
	job->threads.leader = job->pid;
	if (job->traced && ptrace(PTRACE_SEIZE, job->pid, 0, options))
		err(EXIT_FAILURE, "cannot trace %s", job->argv[0]);
	for (int stream = 0; stream < STREAMS; stream++) {
		close(pipes[stream][1]);
		job->output[stream] = pipes[stream][0];
		fcntl(job->output[stream], F_SETFL, O_NONBLOCK);
	}

	begin(job, "started");
	record_number("pid", job->pid);
	record_number("supervisor", getpid());
	record_send();
	if (write(gate[1], "", 1) != 1)
		err(EXIT_FAILURE, "cannot start %s", job->argv[0]);
}

static void watch(struct job *job)
{
	struct signalfd_siginfo info;
	sigset_t signals;
	int changes;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGUSR1);
	changes = signalfd(-1, &signals, SFD_NONBLOCK);
	if (changes < 0 || sigprocmask(SIG_BLOCK, &signals, NULL))
		err(EXIT_FAILURE, "signalfd");

	start(job);
	do {
		struct pollfd watched[] = {
			{ .fd = changes, .events = POLLIN },
			{ .fd = job->output[STDOUT], .events = POLLIN },
			{ .fd = job->output[STDERR], .events = POLLIN },
		};

		if (poll(watched, sizeof(watched) / sizeof(*watched), -1) < 0 &&
		    errno != EINTR)
			err(EXIT_FAILURE, "poll");
		while (read(changes, &info, sizeof(info)) > 0)
			if (info.ssi_signo == SIGUSR1)
				release(job);
		relay_output(job);
	} while (handle_changes(job));
}

void supervise(long id, uid_t uid, unsigned int flags, char **argv)
{
	static struct job job;

	job.id = id;
	job.uid = uid;
	job.argv = argv;
	job.traced = flags & SUPERVISE_TRACED;
	job.hold = flags & SUPERVISE_HOLD;
	job.follow = flags & SUPERVISE_FOLLOW;
	if (!argv || setsid() < 0 || prctl(PR_SET_NAME, "supervise"))
		err(EXIT_FAILURE, "cannot become a supervisor");
	watch(&job);
	_exit(EXIT_SUCCESS);
}
