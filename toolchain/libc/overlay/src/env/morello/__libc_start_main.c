// SPDX-License-Identifier: BSD-2-Clause
/* From the relocated image to main(). crt1.S calls these in turn. */
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include "atomic.h"
#include "libc.h"
#include "startup.h"
#include "syscall.h"

typedef void constructor(int argc, char **argv, char **envp);

extern hidden constructor *const __preinit_array_start[],
	*const __preinit_array_end[];
extern hidden constructor *const __init_array_start[],
	*const __init_array_end[];

static void name_program(char *path)
{
	__progname = __progname_full = path;
	for (; *path; path++)
		if (*path == '/')
			__progname = path + 1;
}

/* A privileged program must not open a file as one of its standard streams. */
static void occupy_standard_streams(void)
{
	for (int fd = 0; fd < 3; fd++)
		if (__syscall(SYS_fcntl, fd, F_GETFD) < 0 &&
		    __sys_open("/dev/null", O_RDWR) < 0)
			a_crash();
}

/* Leaves only the addresses of the capabilities that cover the image. */
static void drop_image(struct auxv_entry *entry)
{
	for (; entry->type; entry++)
		if (entry->type == AT_CHERI_EXEC_RW_CAP ||
		    entry->type == AT_CHERI_EXEC_RX_CAP)
			entry->value = (ptraddr_t)entry->value;
}

hidden void __init_process(char **argv, char **envp, void *auxv, void *stack)
{
	__environ = envp;
	libc.auxv = auxv;
	libc.page_size = auxv_get(auxv, AT_PAGESZ);
	libc.secure = auxv_get(auxv, AT_SECURE) != 0;
	name_program(argv[0] ? argv[0] : "");
	__init_main_thread(auxv, stack);
	drop_image(auxv);
	if (libc.secure)
		occupy_standard_streams();
}

hidden _Noreturn void __run_main(int (*main)(int, char **, char **), int argc,
				 char **argv, char **envp)
{
	constructor *const *next;

	for (next = __preinit_array_start; next < __preinit_array_end; next++)
		(*next)(argc, argv, envp);
	for (next = __init_array_start; next < __init_array_end; next++)
		(*next)(argc, argv, envp);
	exit(main(argc, argv, envp));
}
