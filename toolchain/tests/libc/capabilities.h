/* SPDX-License-Identifier: BSD-2-Clause */
/* What the library's tests ask of a capability. */
#include <cheriintrin.h>
#include <stddef.h>
#include "check.h"

#define VMEM	(1 << 2)
#define EXECUTE (1 << 15)
#define STORE	(1 << 16)

#define COUNT(array)	   (sizeof(array) / sizeof(*(array)))
#define HAS(p, permission) ((cheri_perms_get(p) & (permission)) != 0)
#define CHECK_SAME(a, b)   CHECK(cheri_is_equal_exact(a, b))

/* The statement ends its process with SIGABRT. */
#define CHECK_ABORTS(...)                                      \
	do {                                                   \
		pid_t child_ = check_fork();                   \
		if (!child_) {                                 \
			close(2);                              \
			__VA_ARGS__;                           \
			_exit(0);                              \
		}                                              \
		CHECK_EQUAL(check_fault_of(child_), -SIGABRT); \
	} while (0)

static inline int covers(const void *p, const void *object)
{
	return cheri_tag_get(p) &&
	       cheri_address_get(object) - cheri_base_get(p) <
		       cheri_length_get(p);
}
