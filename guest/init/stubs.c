// SPDX-License-Identifier: BSD-2-Clause
/* Loads the slicer, and gives each device its stub: its own, or the generic. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <syslog.h>
#include <unistd.h>

#include "init.h"

#define SLICER	     "/lib/modules/capio.ko"
#define STUB	     "/lib/modules/capio-%s.ko"
#define DESCRIPTIONS "/etc/capio/devices/*"
#define BIND	     "/proc/capio/bind"

/* The errors and warnings that are left to read in @log, a line each. */
static const char *complaints(int log, int error)
{
	static char said[4096];
	char record[2048];
	size_t used = 0;
	ssize_t size;

	while ((size = read(log, record, sizeof(record) - 1)) > 0 &&
	       used < sizeof(said)) {
		const char *text;

		record[size] = '\0';
		record[strcspn(record, "\n")] = '\0';
		text = strchr(record, ';');
		/* Every module that is built apart from Linux taints it. */
		if (text && atoi(record) <= LOG_WARNING &&
		    !strstr(text, "taints kernel"))
			used += snprintf(said + used, sizeof(said) - used,
					 "%s%s", used ? "\n" : "", text + 1);
	}
	return used ? said : strerror(error);
}

static const char *slicer_parameters;

static int insert_slicer(int file)
{
	return syscall(SYS_finit_module, file, slicer_parameters, 0);
}

static int insert_stub(int file)
{
	return syscall(SYS_finit_module, file, "", 0);
}

/* The kernel takes a description in one write. */
static int bind_generic(int file)
{
	int bind = open(BIND, O_WRONLY);
	struct stat status;
	char *data;

	if (bind < 0 || fstat(file, &status) ||
	    !(data = malloc(status.st_size)) ||
	    read(file, data, status.st_size) != status.st_size ||
	    write(bind, data, status.st_size) < 0)
		return -1;
	free(data);
	return close(bind);
}

/* Fails at @step, with the kernel's words. */
static void submit(const char *step, const char *path, int (*action)(int file))
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	int file;

	lseek(log, 0, SEEK_END);
	file = open(path, O_RDONLY);
	if (file < 0 || action(file))
		fail(step, complaints(log, errno));
	close(file);
	close(log);
}

void bind_devices(const char *parameters)
{
	glob_t found;

	slicer_parameters = parameters;
	submit(SLICER, SLICER, insert_slicer);
	if (glob(DESCRIPTIONS, 0, NULL, &found))
		fail(DESCRIPTIONS, "no such file");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *description = found.gl_pathv[i];
		char module[PATH_MAX];

		snprintf(module, sizeof(module), STUB,
			 strrchr(description, '/') + 1);
		if (access(module, F_OK))
			submit(description, description, bind_generic);
		else
			submit(description, module, insert_stub);
	}
	globfree(&found);
}
