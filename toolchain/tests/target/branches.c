// SPDX-License-Identifier: BSD-2-Clause
// Jump tables, masks of cases, computed goto, tail calls and far branches.
#include "check.h"

static volatile int effect;

__attribute__((noinline)) static int table(int n)
{
	switch (n) {
	case -2:
		effect++;
		return 7;
	case -1:
		return effect;
	case 0:
		effect = 5;
		/* fall through */
	case 1:
		return effect * 2;
	case 3:
		return -effect;
	}
	return 99;
}

// All of these are below the size of a pointer in bits, and not of a word.
__attribute__((noinline)) static void mask(unsigned char c)
{
	switch (c) {
	case 70:
	case 72:
	case 99:
	case 110:
	case 127:
		effect = 1;
		break;
	default:
		effect = 0;
	}
}

__attribute__((noinline)) static int interpret(const char *code)
{
	static void *const labels[] = { &&stop, &&add, &&twice };
	int value = 0;

	goto *labels[*code++ - '0'];
add:
	value++;
	goto *labels[*code++ - '0'];
twice:
	value *= 2;
	goto *(*code++ == '0' ? &&stop : &&add);
stop:
	return value;
}

static int (*volatile again)(int);

__attribute__((noinline)) static int count_down(int n)
{
	if (!n)
		return 42;
	__attribute__((musttail)) return again(n - 1);
}

// TBZ reaches 32 KiB.
#define TIMES4(s) s s s s
#define NOPS	  TIMES4(TIMES4(TIMES4(TIMES4("nop\n"))))

__attribute__((noinline)) static void far(long n)
{
	if (__builtin_expect(n >> 40 & 1, 1)) {
		TIMES4(TIMES4(TIMES4(__asm__ volatile(NOPS);)))
		effect++;
	}
	effect++;
}

int main(void)
{
	static const int expected[] = { 99, 7, 1, 10, 10, 99, -5, 99 };

	for (int n = -3; n <= 4; n++)
		CHECK_EQUAL(table(OPAQUE(n)), expected[n + 3]);
	for (int c = 0; c < 256; c++) {
		mask(OPAQUE(c));
		CHECK_EQUAL(effect, (c == 70) + (c == 72) + (c == 99) +
					    (c == 110) + (c == 127));
	}
	CHECK_EQUAL(interpret(OPAQUE(&"112120"[0])), 10);
	again = count_down;
	CHECK_EQUAL(count_down(OPAQUE(1000000)), 42);
	effect = 0;
	far(OPAQUE(1L << 40));
	far(OPAQUE(1L));
	CHECK_EQUAL(effect, 3);
}
