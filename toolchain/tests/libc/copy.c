// SPDX-License-Identifier: BSD-2-Clause
/* memcpy, memmove and memset touch just their bytes, and copies keep whole capabilities. */
// FLAGS: -fno-builtin
#include <string.h>
#include "capabilities.h"

#define SIZE 448

static union {
	void *slots[SIZE / 16];
	unsigned char bytes[SIZE];
} memory;
static char targets[SIZE / 16];

static void *exactly(size_t at, size_t n)
{
	return cheri_bounds_set_exact(memory.bytes + at, n);
}

static void move_bytes(size_t to, size_t from, size_t n)
{
	size_t end = (to > from ? to : from) + n + 8;

	for (size_t i = 0; i < end; i++)
		memory.bytes[i] = i;
	CHECK_SAME(memmove(exactly(to, n), exactly(from, n), n),
		   exactly(to, n));
	for (size_t i = 0; i < end; i++)
		CHECK_EQUAL(memory.bytes[i],
			    (unsigned char)(i - to < n ? i - to + from : i));

	CHECK_SAME(memset(exactly(to, n), 0x1a5, n), exactly(to, n));
	for (size_t i = 0; i < end; i++)
		CHECK_EQUAL(memory.bytes[i],
			    (unsigned char)(i - to < n ? 0xa5 : i));
}

static void move_capabilities(size_t to, size_t from, size_t n)
{
	for (size_t i = 0; i < COUNT(targets); i++)
		memory.slots[i] = &targets[i];
	memmove(exactly(to, n), exactly(from, n), n);
	for (size_t at = 0; at < SIZE; at += 16) {
		void *found = memory.slots[at / 16];

		if (!n || at + 16 <= to || at >= to + n)
			CHECK_SAME(found, &targets[at / 16]);
		else if (at >= to && at + 16 <= to + n && (to - from) % 16 == 0)
			CHECK_SAME(found, &targets[(at - to + from) / 16]);
		else
			CHECK(!cheri_tag_get(found));
	}
}

int main(void)
{
	static const size_t places[] = { 0, 1, 15, 16, 17, 40, 47, 144 };
	static char large[1 << 17];
	void *copy[3];

	for (size_t n = 0; n < 296; n += n < 36 ? 1 : 13) {
		for (size_t i = 0; i < COUNT(places) * COUNT(places); i++) {
			move_bytes(places[i / COUNT(places)],
				   places[i % COUNT(places)], n);
			move_capabilities(places[i / COUNT(places)],
					  places[i % COUNT(places)], n);
		}
	}
	memory.slots[2] = targets;
	CHECK_SAME(((void **)memcpy(copy, memory.slots, sizeof(copy)))[2],
		   targets);

	for (size_t n = 1; n < 300; n += 1 + n / 2) {
		CHECK_FAULT(BOUNDS, memcpy(large, exactly(0, n - 1), n));
		CHECK_FAULT(BOUNDS, memcpy(exactly(1, n - 1), large, n));
		CHECK_FAULT(BOUNDS, memset(exactly(0, n - 1), 0, n));
	}
	CHECK_FAULT(BOUNDS, memcpy(large, targets, sizeof(large)));
	CHECK_FAULT(BOUNDS, memcpy(targets, large, sizeof(large)));
}
