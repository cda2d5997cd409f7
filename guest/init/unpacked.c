// SPDX-License-Identifier: BSD-2-Clause
/*
 * Linux boots on when it cannot unpack an initramfs: it skips a file that it
 * cannot create, and leaves a hole in one that it cannot fill. So the harness
 * ends its archive with a list of what it added: see capio/machine/overlay.py.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "init.h"

#define LIST	   "/etc/capio/added"
#define STAT_BLOCK 512

static bool is_whole(const char *path, off_t size)
{
	struct stat file;

	return !lstat(path, &file) && S_ISREG(file.st_mode) &&
	       file.st_size == size && file.st_blocks * STAT_BLOCK >= size;
}

/* Each entry is a size, a path from its first slash, and a NUL. */
void check_unpacked(void)
{
	FILE *list = fopen(LIST, "re");
	char *entry = NULL, *path;
	struct stat status;
	size_t room = 0;

	if (!list || fstat(fileno(list), &status) ||
	    !is_whole(LIST, status.st_size))
		fail("unpacking", "");
	while (getdelim(&entry, &room, '\0', list) > 0) {
		off_t size = strtoll(entry, &path, 10);

		if (!is_whole(path, size))
			fail("unpacking", path);
	}
	free(entry);
	fclose(list);
	unlink(LIST);
}
