// SPDX-License-Identifier: BSD-2-Clause
// SROA would copy a union as two integers, because one of them is read.
#include <cheriintrin.h>

#include "check.h"

union value {
	void *p;
	long l;
};

__attribute__((noinline)) long copy(union value *to, const union value *from)
{
	union value local = *from;

	*to = local;
	return local.l;
}

__attribute__((noinline)) union value overwrite(union value value, int times)
{
	for (int i = 0; i < times; i++)
		if (OPAQUE(i) == 2)
			value.l += 4;
	return value;
}

int main(void)
{
	char object[7];
	union value from = { object }, to;

	CHECK_EQUAL(copy(&to, &from), cheri_address_get(object));
	CHECK(cheri_is_equal_exact(to.p, object));
	CHECK(cheri_is_equal_exact(overwrite(from, 2).p, object));
	CHECK(cheri_is_equal_exact(overwrite(from, 3).p,
				   cheri_tag_clear(object + 4)));
}
