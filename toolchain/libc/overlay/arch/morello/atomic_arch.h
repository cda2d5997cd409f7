/* SPDX-License-Identifier: BSD-2-Clause */
/* musl's atomic operations, on the compiler's. Each is a full barrier. */

#define a_barrier a_barrier
static inline void a_barrier(void)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

#define a_cas a_cas
static inline int a_cas(volatile int *p, int expected, int value)
{
	if (!__atomic_compare_exchange_n(p, &expected, value, 0,
					 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		a_barrier();
	return expected;
}

#define a_cas_p a_cas_p
static inline void *a_cas_p(volatile void *p, void *expected, void *value)
{
	if (!__atomic_compare_exchange_n((void *volatile *)p, &expected, value,
					 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		a_barrier();
	return expected;
}

#define a_swap a_swap
static inline int a_swap(volatile int *p, int value)
{
	return __atomic_exchange_n(p, value, __ATOMIC_SEQ_CST);
}

#define a_fetch_add a_fetch_add
static inline int a_fetch_add(volatile int *p, int value)
{
	return __atomic_fetch_add(p, value, __ATOMIC_SEQ_CST);
}

#define a_ctz_64 a_ctz_64
static inline int a_ctz_64(uint64_t x)
{
	return x ? __builtin_ctzl(x) : 64;
}

#define a_clz_64 a_clz_64
static inline int a_clz_64(uint64_t x)
{
	return x ? __builtin_clzl(x) : 64;
}

#define a_crash a_crash
static inline void a_crash(void)
{
	__builtin_trap();
}
