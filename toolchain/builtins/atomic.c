// SPDX-License-Identifier: BSD-2-Clause
/*
 * Atomic operations on objects of any size. An object that the processor can
 * handle is left to it, since other code may use it directly. The rest take a
 * lock. Every operation is sequentially consistent, and keeps tags.
 */
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ORDER __ATOMIC_SEQ_CST
#define LOCKS 64

/* The compiler reserves their real names. */
bool is_lock_free(size_t size,
		  const void *object) __asm__("__atomic_is_lock_free");
void load(size_t size, void *object, void *old,
	  int order) __asm__("__atomic_load");
void store(size_t size, void *object, void *new,
	   int order) __asm__("__atomic_store");
void exchange(size_t size, void *object, void *new, void *old,
	      int order) __asm__("__atomic_exchange");
bool compare_exchange(size_t size, void *object, void *expected, void *new,
		      int success,
		      int failure) __asm__("__atomic_compare_exchange");

bool is_lock_free(size_t size, const void *object)
{
	return size && size <= sizeof(void *) &&
	       !((size | (ptraddr_t)object) & (size - 1));
}

/* Runs the macro @operation with the native type of @size, if there is one. */
#define IF_NATIVE(size, object, operation)               \
	switch (is_lock_free(size, object) ? size : 0) { \
	case 1:                                          \
		operation(uint8_t);                      \
	case 2:                                          \
		operation(uint16_t);                     \
	case 4:                                          \
		operation(uint32_t);                     \
	case 8:                                          \
		operation(uint64_t);                     \
	case 16:                                         \
		operation(uintptr_t);                    \
	}

#define GET(type, from)                             \
	({                                          \
		type value;                         \
		memcpy(&value, from, sizeof(type)); \
		value;                              \
	})
#define PUT(type, to, value) memcpy(to, &(type){ value }, sizeof(type))

static bool *lock(const void *object)
{
	static bool locks[LOCKS];
	bool *held = &locks[(ptraddr_t)object / sizeof(void *) % LOCKS];

	while (__atomic_test_and_set(held, ORDER))
		sched_yield();
	return held;
}

static void unlock(bool *held)
{
	__atomic_clear(held, ORDER);
}

static void copy_locked(const void *object, void *to, const void *from,
			size_t size)
{
	bool *held = lock(object);

	memcpy(to, from, size);
	unlock(held);
}

#define LOAD(type)                                              \
	PUT(type, old, __atomic_load_n((type *)object, ORDER)); \
	return

void load(size_t size, void *object, void *old, int order)
{
	IF_NATIVE(size, object, LOAD)
	copy_locked(object, old, object, size);
}

#define STORE(type)                                              \
	__atomic_store_n((type *)object, GET(type, new), ORDER); \
	return

void store(size_t size, void *object, void *new, int order)
{
	IF_NATIVE(size, object, STORE)
	copy_locked(object, object, new, size);
}

#define EXCHANGE(type)                                                   \
	PUT(type, old,                                                   \
	    __atomic_exchange_n((type *)object, GET(type, new), ORDER)); \
	return

void exchange(size_t size, void *object, void *new, void *old, int order)
{
	void *kept[size / sizeof(void *) + 1]; /* @old may be @new */
	bool *held;

	IF_NATIVE(size, object, EXCHANGE)
	held = lock(object);
	memcpy(kept, object, size);
	memcpy(object, new, size);
	unlock(held);
	memcpy(old, kept, size);
}

#define COMPARE_EXCHANGE(type)                                                \
	{                                                                     \
		type seen = GET(type, expected);                              \
                                                                              \
		if (__atomic_compare_exchange_n((type *)object, &seen,        \
						GET(type, new), false, ORDER, \
						ORDER))                       \
			return true;                                          \
		PUT(type, expected, seen);                                    \
		return false;                                                 \
	}

bool compare_exchange(size_t size, void *object, void *expected, void *new,
		      int success, int failure)
{
	bool *held, same;

	IF_NATIVE(size, object, COMPARE_EXCHANGE)
	held = lock(object);
	same = !memcmp(object, expected, size);
	memcpy(same ? object : expected, same ? new : object, size);
	unlock(held);
	return same;
}
