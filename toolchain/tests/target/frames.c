// SPDX-License-Identifier: BSD-2-Clause
// Capabilities survive spills, and slots are reached in frames of any size.
#include "check.h"

#define EACH(f)                                                               \
	f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12)   \
		f(13) f(14) f(15) f(16) f(17) f(18) f(19) f(20) f(21) f(22)   \
			f(23) f(24) f(25) f(26) f(27) f(28) f(29) f(30) f(31) \
				f(32) f(33) f(34) f(35)

static char arena[64];
static char *volatile pointers[36];
static volatile double numbers[36];

__attribute__((noinline)) static void fill(volatile char *array, long size)
{
	array[0] = 1;
	array[size - 1] = 2;
}

#define SET(n) \
	pointers[n] = __builtin_cheri_bounds_set(arena, n), numbers[n] = n;
#define LOAD(n)                   \
	char *p##n = pointers[n]; \
	double d##n = numbers[n];
#define VERIFY(n)                                              \
	CHECK(__builtin_cheri_equal_exact(p##n, pointers[n])); \
	CHECK(d##n == n);

// More values are live than there are registers, and the last arguments are on
// the stack, beyond the array.
#define TEST(name, size)                                                    \
	__attribute__((noinline)) void name(long n, long b, long c, long d, \
					    long e, long f, long g, long h, \
					    char i, char *j)                \
	{                                                                   \
		volatile char array[size];                                  \
		EACH(LOAD)                                                  \
		fill(array, size);                                          \
		EACH(VERIFY)                                                \
		CHECK_EQUAL(array[0] + array[size - 1] + i, 12);            \
		CHECK(__builtin_cheri_equal_exact(j, arena));               \
	}

TEST(small, 3)
TEST(beyond_bytes, 5000)
TEST(beyond_capabilities, 70001)
TEST(variable, n)

// CSP must not move up, over the frames of callers.
__attribute__((noinline)) static void allocate(long size)
{
	void *volatile block = __builtin_alloca(size);

	(void)block;
	small(0, 2, 3, 4, 5, 6, 7, 8, 9, arena);
}

int main(void)
{
	EACH(SET)
	small(0, 2, 3, 4, 5, 6, 7, 8, 9, arena);
	beyond_bytes(0, 2, 3, 4, 5, 6, 7, 8, 9, arena);
	beyond_capabilities(0, 2, 3, 4, 5, 6, 7, 8, 9, arena);
	variable(OPAQUE(70001), 2, 3, 4, 5, 6, 7, 8, 9, arena);

	pid_t child = fork();
	int status;

	if (!child) {
		allocate(OPAQUE(-64));
		_exit(0);
	}
	CHECK(waitpid(child, &status, 0) == child);
	CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}
