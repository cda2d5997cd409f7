// SPDX-License-Identifier: BSD-2-Clause
/* LZ77 with hash chains, and its inverse. */
#include "benchmark.h"

#define SIZE	 60000
#define SHORTEST 4
#define LONGEST	 (SHORTEST + 127)

static char text[SIZE], restored[SIZE];
static uint8_t packed[SIZE];
static uint16_t newest[4096], older[SIZE];

static unsigned hash(const char *at)
{
	return (at[0] << 16 | at[1] << 8 | at[2]) * 2654435761u >> 20;
}

static unsigned longest_match(unsigned at, unsigned *from)
{
	unsigned best = 0, other = older[at] = newest[hash(text + at)];

	newest[hash(text + at)] = at;
	for (int tries = 32; other && tries; other = older[other], tries--) {
		unsigned length = 0;

		while (length < LONGEST && at + length < SIZE &&
		       text[other + length] == text[at + length])
			length++;
		if (length > best)
			best = length, *from = other;
	}
	return best;
}

static size_t compress(uint8_t *out)
{
	const uint8_t *start = out;

	for (unsigned at = 0; at < SIZE;) {
		unsigned from = 0, length = at + SHORTEST < SIZE ?
						    longest_match(at, &from) :
						    0;

		if (length < SHORTEST) {
			*out++ = text[at++];
			continue;
		}
		*out++ = 0x80 | (length - SHORTEST);
		*out++ = from;
		*out++ = from >> 8;
		at += length;
	}
	return out - start;
}

static void expand(const uint8_t *in, const uint8_t *end, char *out)
{
	while (in < end) {
		if (*in < 0x80) {
			*out++ = *in++;
			continue;
		}
		const char *from = restored + (in[1] | in[2] << 8);

		for (int left = (*in & 0x7f) + SHORTEST; left; left--)
			*out++ = *from++;
		in += 3;
	}
}

uint64_t work(void)
{
	uint64_t digest;

	for (size_t i = 0; i < COUNT(newest); i++)
		newest[i] = 0;
	random_text(text, SIZE);
	digest = compress(packed);
	expand(packed, packed + digest, restored);
	for (size_t i = 0; i < SIZE; i++)
		digest = mix(digest, restored[i]);
	return digest;
}
