// SPDX-License-Identifier: BSD-2-Clause
// A copy keeps each tag that is aligned at both ends, whatever types it goes by.
// FLAGS: -Wno-cheri-capability-misuse
#include <cheriintrin.h>
#include <string.h>
#include <strings.h>

#include "check.h"

struct __attribute__((packed)) packed {
	char *p;
	char c;
};

static char object[5];

__attribute__((noinline)) void copy_slot(void *to, const void *from)
{
	char buffer[sizeof(void *)];

	memcpy(buffer, from, sizeof(buffer));
	memcpy(to, buffer, sizeof(buffer));
}

__attribute__((noinline)) char *through(struct packed *member, char *p)
{
	member->p = p;
	return OPAQUE(member)->p;
}

/* No tag passes through the local, so its type must not make it aligned. */
__attribute__((noinline)) void spell(char *to)
{
	struct {
		char *p;
	} local;

	memcpy(&local, "fifteen letters", sizeof(local));
	memcpy(to, &local, sizeof(local));
}

int main(void)
{
	char *from = object, *to[4] = { 0 };
	_Alignas(16) struct packed pair[2];
	struct {
		char *p[40];
		char tail[3];
	} large = { .p[39] = object }, other;

	copy_slot(&to[0], &from);
	mempcpy(&to[1], &from, sizeof(from));
	bcopy(&from, &to[2], sizeof(from));
	memmove(to + 1, to, 3 * sizeof(from));
	for (int i = 0; i < 4; i++)
		CHECK(cheri_is_equal_exact(to[i], object));

	spell((char *)to + 1);
	CHECK(!strcmp((char *)to + 1, "fifteen letters"));

	struct storage {
		_Alignas(16) long low;
		long high;
	} stored, assigned;

	memcpy(&stored, &from, sizeof(from));
	assigned = stored;
	memcpy(to, &assigned, sizeof(assigned));
	CHECK(cheri_is_equal_exact(to[0], object));

	other = large;
	CHECK(cheri_is_equal_exact(other.p[39], object));

	CHECK(cheri_is_equal_exact(through(&pair[0], object), object));
	CHECK(cheri_is_equal_exact(through(&pair[1], object),
				   cheri_tag_clear(object)));
}
