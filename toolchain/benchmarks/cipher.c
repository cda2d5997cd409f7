// SPDX-License-Identifier: BSD-2-Clause
/* The ChaCha20 stream cipher, and a CRC-32 of its output. */
#include "benchmark.h"

static uint8_t data[1 << 18];
static uint32_t table[256];

static void step(uint32_t *sum, const uint32_t *term, uint32_t *out, int bits)
{
	uint32_t mixed = *out ^ (*sum += *term);

	*out = mixed << bits | mixed >> (32 - bits);
}

static inline void quarter(uint32_t *x, int a, int b, int c, int d)
{
	step(x + a, x + b, x + d, 16);
	step(x + c, x + d, x + b, 12);
	step(x + a, x + b, x + d, 8);
	step(x + c, x + d, x + b, 7);
}

static void encrypt_block(const uint32_t state[16], uint8_t *block)
{
	uint32_t x[16];

	for (int i = 0; i < 16; i++)
		x[i] = state[i];
	for (int round = 0; round < 10; round++) {
		for (int i = 0; i < 4; i++)
			quarter(x, i, 4 + i, 8 + i, 12 + i);
		for (int i = 0; i < 4; i++)
			quarter(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4,
				12 + (i + 3) % 4);
	}
	for (int i = 0; i < 64; i++)
		block[i] = i ^ (x[i / 4] + state[i / 4]) >> i % 4 * 8;
}

uint64_t work(void)
{
	uint32_t state[16], crc = ~0u;

	for (int i = 0; i < 16; i++)
		state[i] = random_below(~0u);
	for (uint32_t i = 0; i < 256; i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] =
				table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
	}
	for (size_t at = 0; at < sizeof(data); at += 64, state[12]++)
		encrypt_block(state, data + at);
	for (size_t at = 0; at < sizeof(data); at++)
		crc = table[(crc ^ data[at]) & 0xff] ^ crc >> 8;
	return ~crc;
}
