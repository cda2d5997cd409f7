// SPDX-License-Identifier: BSD-2-Clause
/* Ordinary C, to be compiled both for the host and as a handler. */
#include <stdint.h>

static inline uint64_t mix(uint64_t a, uint64_t b)
{
	return (a ^ b) * 0x9e3779b97f4a7c15 + (a >> (b & 63));
}

uint64_t tangle(volatile uint32_t *words)
{
	uint32_t a = words[0], b = words[1], c = words[2 + (a & 1)];
	volatile int16_t spilt = b;
	uint64_t sum = mix(a, c);

#pragma GCC unroll 4
	for (int i = 0; i < 4; i++)
		sum = mix(sum, words[i]);
	switch (a % 5) {
	case 0:
		sum += (int32_t)b >> (c & 31);
		break;
	case 1:
		sum -= c ? b / c : spilt;
		break;
	case 2:
		sum ^= __builtin_bswap32(b) + __builtin_bswap16(c);
		break;
	case 3:
		sum = -sum % (c | 1);
		break;
	}
	if (__builtin_expect((int32_t)a < (int32_t)b, 0))
		words[3] = sum;
	return (int64_t)sum > spilt ? sum + words[3] : ~sum;
}
