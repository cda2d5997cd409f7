// SPDX-License-Identifier: BSD-2-Clause
// Constraints that leave a choice, and registers that an 'asm' takes away.
#include "check.h"

static long array[2] = { 3, 4 };

static long jump(long *p, int which)
{
	long *next;

	__asm__ goto(
		"add %0, %1, #8\n\tcbz %w2, %l[zero]\n\ttbnz %w2, #0, %l[odd]"
		: "=&r"(next)
		: "r"(p), "r"(which)
		:
		: zero, odd);
	return *next;
zero:
	return -*next;
odd:
	__asm__ goto("b %l0" : : : : out);
	return 0;
out:
	return *next * 10;
}

int main(void)
{
	long *p = OPAQUE(&array[0]), sum, other = 1;
	unsigned long address;
	double d = OPAQUE(1.5);

	__asm__("add %0, %0, #8\n\tadd %1, %1, %2"
		: "+g"(p), "+rm"(other)
		: "rI"(5L));
	CHECK_EQUAL(*p + other, 10);

	// The constant is too large for its first constraint.
	__asm__("ldr %0, %1\n\tadd %0, %0, %2"
		: "=&r"(sum)
		: "m"(array), "Ir"(0x12345L));
	CHECK_EQUAL(sum, 0x12348);

	__asm__("str %x1, %0" : "=m"(array[0]) : "rZ"(0L));
	CHECK_EQUAL(array[0], 0);

	__asm__("" : "=r"(address) : "0"(p));
	CHECK(address == __builtin_cheri_address_get(p));

	__asm__("fadd %d0, %d0, %d0" : "+w"(d));
	CHECK(d == 3);

	CHECK_EQUAL(jump(array, OPAQUE(2)), 4);
	CHECK_EQUAL(jump(array, OPAQUE(0)), -4);
	CHECK_EQUAL(jump(array, OPAQUE(1)), 40);

	// A write to X19 destroys the capability in C19.
	__asm__ volatile(".irp n, 8, 9, 10, 19, 20, 21\n\tmov x\\n, #0\n.endr"
			 :
			 :
			 : "x8", "w9", "c10", "x19", "w20", "c21");
	CHECK_EQUAL(*p, 4);
}
