// SPDX-License-Identifier: BSD-2-Clause
/*
 * Root's ways round the slicer. Each step prints the dword that it read, "done",
 * or the name of the errno that stopped it.
 */
#include "support.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static long or_report(long result)
{
	if (result == -1) {
		puts(strerrorname_np(errno));
		exit(EXIT_SUCCESS);
	}
	return result;
}

static int open_path(int flags)
{
	return or_report(open(test_arguments[0], flags));
}

static unsigned long number(int argument)
{
	return strtoul(test_arguments[argument], NULL, 0);
}

/* PATH TEXT */
STEP(put_text)
{
	const char *text = test_arguments[1];

	or_report(write(open_path(O_WRONLY), text, strlen(text)));
	puts("done");
}

/* PATH OFFSET VALUE */
STEP(put_dword)
{
	uint32_t value = number(2);

	or_report(pwrite(open_path(O_WRONLY), &value, 4, number(1)));
	puts("done");
}

/* PATH OFFSET */
STEP(get_dword)
{
	uint32_t value;

	CHECK_EQUAL(or_report(pread(open_path(O_RDONLY), &value, 4, number(1))),
		    4);
	printf("%#x\n", value);
}

/* PATH OFFSET */
STEP(map_dword)
{
	size_t page = getpagesize(), within = number(1) % page;
	long start = or_report((long)mmap(NULL, page, PROT_READ | PROT_WRITE,
					  MAP_SHARED, open_path(O_RDWR),
					  number(1) - within));

	printf("%#x\n", *(volatile uint32_t *)(start + within));
}

/* PATH */
STEP(load_module)
{
	or_report(syscall(SYS_finit_module, open_path(O_RDONLY), "", 0));
	puts("done");
}

/* PATH */
STEP(load_manifest)
{
	or_report(capio_load_manifest(test_arguments[0]));
	puts("done");
}
