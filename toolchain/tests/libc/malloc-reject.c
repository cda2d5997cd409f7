// SPDX-License-Identifier: BSD-2-Clause
/* free() and realloc() take only a live block, exactly as it was handed out. */
// FLAGS: -fno-builtin
#include <stdlib.h>
#include <sys/mman.h>
#include "capabilities.h"

static void check_rejected(void *p)
{
	CHECK_ABORTS(free(p));
	CHECK_ABORTS(p = realloc(p, 10));
}

static void misuse(size_t size)
{
	char *p = malloc(size), *next = malloc(size), *shrunk;

	check_rejected(cheri_tag_clear(p));
	check_rejected(p + 16);
	check_rejected(cheri_bounds_set(p, size / 2));
	check_rejected(cheri_bounds_set(p + 16, size / 2));
	check_rejected(cheri_perms_clear(p, STORE));
	check_rejected(cheri_address_set(p, cheri_address_get(next)));
	shrunk = realloc(OPAQUE(next), size - size / 8);
	check_rejected(next);
	free(shrunk);
	free(OPAQUE(p));
	check_rejected(p);
}

int main(void)
{
	static char global[32];
	char local[32];

	check_rejected(global);
	misuse(64);
	misuse(1 << 20);
	check_rejected(local);
	check_rejected((void *)-1);
	check_rejected(mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	free(NULL);
}
