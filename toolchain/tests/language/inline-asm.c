// SPDX-License-Identifier: BSD-2-Clause
// Capabilities as operands of inline assembly.
#include "check.h"
#include <cheriintrin.h>
#include <stdint.h>

static char object[16];

int main(void)
{
	char *p = OPAQUE(&object[0]), *moved;
	uintptr_t word = (uintptr_t)p;
	register char *fixed __asm__("c5") = p;
	size_t length;

	__asm__("add %0, %1, %2" : "=C"(moved) : "C"(p), "i"((uintptr_t)1 + 2));
	CHECK(cheri_is_equal_exact(moved, object + 3));
	__asm__("add %0, %0, #4" : "+r"(word));
	CHECK(cheri_is_equal_exact(word, object + 4));
	__asm__("gclen %0, c5" : "=r"(length) : "r"(fixed) : "c6");
	CHECK_EQUAL(length, sizeof(object));
	__asm__("mov %0, %x1" : "=r"(length) : "r"(p));
	CHECK_EQUAL(length, (ptraddr_t)object);
	__asm__("ldr %0, %1" : "=r"(moved) : "Q"(p));
	CHECK(cheri_is_equal_exact(moved, object));
}
