/* SPDX-License-Identifier: BSD-2-Clause */
/* A system call takes capabilities in C0 to C5, and its number in X8. */

#define __SYSCALL_LL_E(x) (x)
#define __SYSCALL_LL_O(x) (x)
#define IPC_64		  0

typedef __intcap_t syscall_arg_t;
#define __scc(x) ((syscall_arg_t)(x))

#define __SVC_ARG(n, value) register syscall_arg_t c##n __asm__("c" #n) = value
#define __SVC(number, ...)                            \
	register long x8 __asm__("x8") = number;      \
	__asm__ __volatile__("svc #0"                 \
			     : "+r"(c0)               \
			     : "r"(x8), ##__VA_ARGS__ \
			     : "memory", "cc");       \
	return c0

static inline long __syscall1(long n, syscall_arg_t a)
{
	__SVC_ARG(0, a);
	__SVC(n);
}

static inline long __syscall0(long n)
{
	return __syscall1(n, 0);
}

static inline long __syscall2(long n, syscall_arg_t a, syscall_arg_t b)
{
	__SVC_ARG(0, a);
	__SVC_ARG(1, b);
	__SVC(n, "r"(c1));
}

static inline long __syscall3(long n, syscall_arg_t a, syscall_arg_t b,
			      syscall_arg_t c)
{
	__SVC_ARG(0, a);
	__SVC_ARG(1, b);
	__SVC_ARG(2, c);
	__SVC(n, "r"(c1), "r"(c2));
}

static inline long __syscall4(long n, syscall_arg_t a, syscall_arg_t b,
			      syscall_arg_t c, syscall_arg_t d)
{
	__SVC_ARG(0, a);
	__SVC_ARG(1, b);
	__SVC_ARG(2, c);
	__SVC_ARG(3, d);
	__SVC(n, "r"(c1), "r"(c2), "r"(c3));
}

/* For the calls that return a capability. */
static inline syscall_arg_t __syscall_cap(long n, syscall_arg_t a,
					  syscall_arg_t b, syscall_arg_t c,
					  syscall_arg_t d, syscall_arg_t e,
					  syscall_arg_t f)
{
	__SVC_ARG(0, a);
	__SVC_ARG(1, b);
	__SVC_ARG(2, c);
	__SVC_ARG(3, d);
	__SVC_ARG(4, e);
	__SVC_ARG(5, f);
	__SVC(n, "r"(c1), "r"(c2), "r"(c3), "r"(c4), "r"(c5));
}

static inline long __syscall5(long n, syscall_arg_t a, syscall_arg_t b,
			      syscall_arg_t c, syscall_arg_t d, syscall_arg_t e)
{
	return __syscall_cap(n, a, b, c, d, e, 0);
}

static inline long __syscall6(long n, syscall_arg_t a, syscall_arg_t b,
			      syscall_arg_t c, syscall_arg_t d, syscall_arg_t e,
			      syscall_arg_t f)
{
	return __syscall_cap(n, a, b, c, d, e, f);
}

#define __syscall_cap(n, a, b, c, d, e, f)                                 \
	__syscall_cap(n, __scc(a), __scc(b), __scc(c), __scc(d), __scc(e), \
		      __scc(f))

hidden long __syscall_ret(unsigned long);

/* As __syscall_ret(), for what __syscall_cap() returns. */
static inline void *__syscall_ret_cap(syscall_arg_t result)
{
	return (void *)(__syscall_ret(result) == -1 ? -1 : result);
}
