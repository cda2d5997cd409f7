// SPDX-License-Identifier: BSD-2-Clause
/*
 * The Internet checksum, eight bytes at a time. The card cannot do it for us:
 * its offloads need descriptor fields that a safe manifest withholds.
 */
#include <lwip/arch.h>
#include <string.h>

#define TAKE(type, data)                            \
	({                                          \
		type word_;                         \
		memcpy(&word_, data, sizeof(type)); \
		data += sizeof(type);               \
		word_;                              \
	})

/* Adds with the carry brought round. */
static uint64_t add(uint64_t sum, uint64_t word)
{
	sum += word;
	return sum + (sum < word);
}

static uint64_t add_32_bytes(uint64_t sum, const uint8_t *data)
{
	uint64_t a = TAKE(uint64_t, data), b = TAKE(uint64_t, data);
	uint64_t c = TAKE(uint64_t, data), d = TAKE(uint64_t, data);

	__asm__("adds %0, %0, %1\n"
		"adcs %0, %0, %2\n"
		"adcs %0, %0, %3\n"
		"adcs %0, %0, %4\n"
		"adc %0, %0, xzr"
		: "+&r"(sum)
		: "r"(a), "r"(b), "r"(c), "r"(d)
		: "cc");
	return sum;
}

/* The sum in network order, not inverted. @data may have any alignment. */
uint16_t port_checksum(const void *start, int size)
{
	const uint8_t *data = start, *end = data + (size & ~31);
	uint64_t sum = 0, tail = 0;
	uint32_t half;

	for (; data != end; data += 32)
		sum = add_32_bytes(sum, data);
	if (size & 16) {
		sum = add(sum, TAKE(uint64_t, data));
		sum = add(sum, TAKE(uint64_t, data));
	}
	if (size & 8)
		sum = add(sum, TAKE(uint64_t, data));
	if (size & 4)
		tail += TAKE(uint32_t, data);
	if (size & 2)
		tail += TAKE(uint16_t, data);
	if (size & 1)
		tail += *data;
	sum = add(sum, tail);

	/* A word plus its own rotation has the folded sum in its upper half. */
	half = (sum + (sum << 32 | sum >> 32)) >> 32;
	return (half + (half << 16 | half >> 16)) >> 16;
}
