// SPDX-License-Identifier: BSD-2-Clause
/*
 * Claims a role, and runs commands on its capabilities. It checks no access
 * itself: the processor does, and we live on after the SIGSEGV.
 */
#include <err.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "slice.h"

#define USAGE "usage: slice [-d DEVICE] [-r ROLE] [-v] [COMMAND [; COMMAND]...]"
#define BLANKS		 " \t\r"
#define MAX_WORDS	 8
#define MANIFEST	 "/etc/capio/manifest"
#define NAME_IN_MANIFEST 16
#define EXIT_USAGE	 2

enum {
	FAILED = 1,
	FAULTED
};

struct capio *device;

static sigjmp_buf abandon;
static siginfo_t fault;
static bool verbose, any_failed;

void fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
	siglongjmp(abandon, FAILED);
}

static void on_fault(int signo, siginfo_t *info, void *context)
{
	(void)signo, (void)context;
	fault = *info;
	siglongjmp(abandon, FAULTED);
}

static const char *fault_name(void)
{
	if (fault.si_signo == SIGBUS)
		return "bus error";
	switch (fault.si_code) {
	case SEGV_CAPTAGERR:
		return "tag fault";
	case SEGV_CAPSEALEDERR:
		return "seal fault";
	case SEGV_CAPBOUNDSERR:
		return "bounds fault";
	case SEGV_CAPPERMERR:
		return "permission fault";
	default:
		return "page fault";
	}
}

bool attempt(char **words)
{
	switch (sigsetjmp(abandon, true)) {
	case 0:
		run_command(words);
		return true;
	case FAULTED:
		printf("SIG%s: %s at %#lx\n",
		       fault.si_signo == SIGBUS ? "BUS" : "SEGV", fault_name(),
		       (unsigned long)fault.si_addr);
	}
	any_failed = true;
	return false;
}

void finish(void)
{
	exit(any_failed ? EXIT_FAILURE : EXIT_SUCCESS);
}

static void run_text(char *text)
{
	char *words[MAX_WORDS + 1] = { NULL }, *rest;

	text += strspn(text, BLANKS);
	if (verbose && *text)
		printf(PROMPT "%s\n", text);
	/* No command takes this many, so a longer line is refused all the same. */
	for (size_t i = 0; i < MAX_WORDS; i++)
		words[i] = strtok_r(i ? NULL : text, BLANKS, &rest);
	if (words[0])
		attempt(words);
}

static void run_line(char *line)
{
	while (line)
		run_text(strsep(&line, ";\n"));
}

static void run_arguments(char **arguments)
{
	char *line;
	size_t size;
	FILE *joined = open_memstream(&line, &size);

	if (!joined)
		err(EXIT_FAILURE, "open_memstream");
	for (; *arguments; arguments++)
		fprintf(joined, "%s%s", *arguments, arguments[1] ? " " : "");
	fclose(joined);
	run_line(line);
}

static void run_input(void)
{
	char *line = NULL;
	size_t size;

	while (getline(&line, &size, stdin) >= 0)
		run_line(line);
}

static void run_terminal(void)
{
	char line[LINE_SIZE];

	printf("This process is the %s of the %s. Try: list, help, quit\n",
	       device->role, device->device);
	while (prompt(line))
		run_line(line);
}

/* That of the guest's manifest, whose header guest/slicer/core/blob.c describes. */
static const char *first_device(void)
{
	static char name[CAPIO_NAME_SIZE];
	int fd = open(MANIFEST, O_RDONLY);

	if (fd < 0 || pread(fd, name, sizeof(name) - 1, NAME_IN_MANIFEST) < 0)
		err(EXIT_USAGE, "give a device with -d: %s", MANIFEST);
	close(fd);
	return name;
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = on_fault,
				    .sa_flags = SA_SIGINFO };
	const char *name = NULL, *role = CAPIO_DEFAULT_ROLE;

	for (int option; (option = getopt(argc, argv, "+d:r:vh")) != -1;) {
		if (option == 'd') {
			name = optarg;
		} else if (option == 'r') {
			role = optarg;
		} else if (option == 'v') {
			verbose = true;
		} else if (option == 'h') {
			puts(USAGE);
			show_help();
			return EXIT_SUCCESS;
		} else {
			errx(EXIT_USAGE, USAGE);
		}
	}
	setlinebuf(stdout);
	device = capio_open(name ?: first_device(), role);
	if (!device)
		errx(EXIT_USAGE, "%s", capio_error());
	name_process_capabilities();
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGBUS, &action, NULL);

	if (optind < argc)
		run_arguments(argv + optind);
	else if (isatty(STDIN_FILENO))
		run_terminal();
	else
		run_input();
	finish();
}
