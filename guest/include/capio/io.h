/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Pointers to a device's registers and memory, so that one driver source builds
 * for both ABIs.
 *
 *	CAPIO_IO(volatile uint32_t) tail;
 *
 *	if (capio_bind(card, tail, MYCARD_TAIL_PLACE))
 *		errx(1, "%s", capio_error());
 *	capio_set(tail, next);
 *
 * In pure-capability C that is `volatile uint32_t *tail` and `*tail = next`.
 *
 * In hybrid code it is a slot that holds the slice. So copy one with
 * capio_io_assign(), and give a function the structure that it is in, by
 * pointer: assignment, of it or of that structure, drops the tag.
 *
 * With CAPIO_UNCHECKED defined before the first #include, hybrid code gets plain
 * pointers, which nothing checks. They need `mapping = "pages"`.
 *
 * Below, @p, @to and @from are lvalues of a CAPIO_IO() type.
 */
#ifndef CAPIO_IO_H
#define CAPIO_IO_H

#include <capio/capio.h>

#include <errno.h>

/* clang-format off */

/*
 * CAPIO_IO(type)			type *
 * CAPIO_IO_TARGET(p)			*p, for sizeof and typeof alone
 *
 * capio_get_at(p, path)		p path, where path is [i] or ->member
 * capio_set_at(p, path, value)		p path = value, of 1, 2, 4 or 8 bytes
 *
 * capio_io_assign(to, from)		to = from, cast to its type
 * capio_io_offset(to, from, bytes)	to = (char *)from + bytes, likewise
 * capio_io_bound(to, from, size)	to = from, for @size bytes alone
 * capio_io_from_slice(p, slice, index)
 * capio_io_from_memory(p, memory, size)	the program's own, under 16 KiB
 * capio_io_from_cap(p, slot)		@slot is a struct morello_cap *
 * capio_io_to_cap(slot, p)
 *
 * Runs of bytes, in RAM. These touch nothing outside the run, and carry no tags.
 *
 * capio_io_read(memory, from, offset, size)
 * capio_io_write(to, offset, memory, size)
 * capio_io_copy(to, to_offset, from, from_offset, size)
 * capio_io_zero(p, offset, size)
 * capio_io_checksum(p, offset, size)	as capio_checksum()
 */
#if defined(__CHERI_PURE_CAPABILITY__) || defined(CAPIO_UNCHECKED)

#define CAPIO_IO(type)			__typeof__(__typeof__(type) *)
#define CAPIO_IO_TARGET(p)		(*(p))
#define CAPIO_IO_AT_(p, offset)		((void *)((char *)(p) + (offset)))
#define CAPIO_IO_CAST_(p, value)	((void)((p) = (__typeof__(p))(value)))

#define capio_get_at(p, path)		((p)path)
#define capio_set_at(p, path, value)	((void)((p)path = (value)))
#define capio_io_assign(to, from)	CAPIO_IO_CAST_(to, from)
#define capio_io_offset(to, from, bytes) CAPIO_IO_CAST_(to, CAPIO_IO_AT_(from, bytes))

#define capio_io_read(memory, from, offset, size) \
	capio_copy_bytes(memory, CAPIO_IO_AT_(from, offset), size)
#define capio_io_write(to, offset, memory, size) \
	capio_copy_bytes(CAPIO_IO_AT_(to, offset), memory, size)
#define capio_io_copy(to, to_offset, from, from_offset, size) \
	capio_copy_bytes(CAPIO_IO_AT_(to, to_offset), CAPIO_IO_AT_(from, from_offset), size)
#define capio_io_zero(p, offset, size)	capio_zero_bytes(CAPIO_IO_AT_(p, offset), size)
#define capio_io_checksum(p, offset, size) capio_checksum(CAPIO_IO_AT_(p, offset), size)

#ifdef __CHERI_PURE_CAPABILITY__
#define CAPIO_IO_CHECKED		1
#define capio_io_bound(to, from, size) \
	CAPIO_IO_CAST_(to, __builtin_cheri_bounds_set_exact((void *)(from), size))
#define capio_io_from_slice(p, slice, index) CAPIO_IO_CAST_(p, capio_pointer(slice, index))
#define capio_io_from_cap(p, slot)	CAPIO_IO_CAST_(p, (slot)->pointer)
#define capio_io_to_cap(slot, p)	((void)((slot)->pointer = (void *)(p)))
#else
#define CAPIO_IO_CHECKED		0
#define capio_io_bound(to, from, size)	CAPIO_IO_CAST_(to, ((void)(size), from))
#define capio_io_from_cap(p, slot)	CAPIO_IO_CAST_(p, morello_address(slot))
#define capio_io_to_cap(slot, p) \
	(morello_get_ddc(slot), morello_set_address(slot, slot, (uintptr_t)(p)))
#endif

#define capio_io_from_memory(p, memory, size) capio_io_bound(p, memory, size)

#else

#define CAPIO_IO(type)			union { struct morello_cap cap; __typeof__(type) *target_; }
#define CAPIO_IO_TARGET(p)		(*(p).target_)
#define CAPIO_IO_CHECKED		1
#define CAPIO_IO_NULL_(p, path)		((__typeof__((p).target_))0)path

/* ADD, on the capability in %[cap], of the register %[offset] */
#define CAPIO_IO_ADD_			MORELLO_OP3(add, 0xc2a06000, %[cap], %[cap], %[offset])

/*
 * Loads the slot, and does LDUR or STUR through it, in the size of what @path
 * names. A small constant offset goes into that instruction, and the assembler
 * knows any other by its being a register.
 */
#define CAPIO_IO_ACCESS_(name, word, p, path, ...) \
	uint64_t cap_, offset_ = (uintptr_t)&CAPIO_IO_NULL_(p, path); \
	\
	if (!__builtin_constant_p(offset_) || offset_ > 255) \
		__asm__("" : "+r"(offset_)); \
	__asm__ volatile(".if %c[size] > 8 || %c[size] != 1 << %c[scale]\n" \
			 ".error \"an access has 1, 2, 4 or 8 bytes\"\n.endif\n" \
			 MORELLO_LDR(%[cap], %[slot], 0) \
			 ".ifdef .Lmorello_%[offset]\n" CAPIO_IO_ADD_ \
			 MORELLO_OP2(name, word | (%c[scale] << 22), %x[value], %[cap]) \
			 ".else\n" \
			 MORELLO_OP2(name, word | (%c[scale] << 22) | (%[offset] << 12), %x[value], %[cap]) \
			 ".endif" \
			 : [cap] "=&r"(cap_) __VA_ARGS__ [slot] "r"(&(p).cap), [offset] "ri"(offset_), \
			   [size] "i"(sizeof(CAPIO_IO_NULL_(p, path))), \
			   [scale] "i"(__builtin_ctz(sizeof(CAPIO_IO_NULL_(p, path)))) \
			 : "memory")

#define capio_get_at(p, path) __extension__({ \
	uint64_t got_; \
	CAPIO_IO_ACCESS_(ldur, 0xe2000400, p, path, , [value] "=r"(got_) :); \
	if (got_ > UINT64_MAX >> (64 - 8 * sizeof(CAPIO_IO_NULL_(p, path)))) \
		__builtin_unreachable(); \
	(__typeof__(CAPIO_IO_NULL_(p, path)))got_; \
})
#define capio_set_at(p, path, value_) __extension__({ \
	__typeof__(((void)0, CAPIO_IO_NULL_(p, path))) put_ = (value_); \
	(void)sizeof(CAPIO_IO_NULL_(p, path) = 0); /* it must not be const */ \
	CAPIO_IO_ACCESS_(stur, 0xe2000000, p, path, : [value] "rZ"(put_),); \
})

#define capio_io_assign(to, from)	morello_copy(&(to).cap, &(from).cap)
#define capio_io_offset(to, from, bytes) __extension__({ \
	uint64_t cap_; \
	__asm__(MORELLO_LDR(%[cap], %[source], 0) CAPIO_IO_ADD_ MORELLO_STR(%[cap], %[target], 0) \
		: [cap] "=&r"(cap_), "=m"((to).cap) \
		: [target] "r"(&(to).cap), [source] "r"(&(from).cap), "m"((from).cap), \
		  [offset] "r"((uint64_t)(bytes))); \
})
#define capio_io_bound(to, from, size)	morello_set_bounds(&(to).cap, &(from).cap, size)
#define capio_io_from_cap(p, slot)	morello_copy(&(p).cap, slot)
#define capio_io_to_cap(slot, p)	morello_copy(slot, &(p).cap)
#define capio_io_from_memory(p, memory, size) \
	(morello_get_ddc(&(p).cap), morello_set_address(&(p).cap, &(p).cap, (uintptr_t)(memory)), \
	 capio_io_bound(p, p, size))

#define capio_io_read(memory, from, offset, size) capio_copy_from(memory, &(from).cap, offset, size)
#define capio_io_write(to, offset, memory, size) capio_copy_to(&(to).cap, offset, memory, size)
#define capio_io_copy(to, to_offset, from, from_offset, size) \
	capio_cap_copy(&(to).cap, to_offset, &(from).cap, from_offset, size)
#define capio_io_zero(p, offset, size)	capio_cap_zero(&(p).cap, offset, size)
#define capio_io_checksum(p, offset, size) capio_cap_checksum(&(p).cap, offset, size)

#endif

#ifndef __CHERI_PURE_CAPABILITY__
#define capio_io_from_slice(p, slice, index) capio_io_from_cap(p, &(slice)->caps[index])
#endif

/* *p, and *p = value */
#define capio_get(p)			capio_get_at(p, [0])
#define capio_set(p, value)		capio_set_at(p, [0], value)

/*
 * Points @p at a place of the device's map, such as MYCARD_TAIL_PLACE. Gives 0,
 * or fails as capio_require() does. Unless @p points to const, the role must be
 * able to write there.
 */
#define capio_bind(capio, p, ...)	capio_bind_each(capio, &(p), 1, , __VA_ARGS__)

/* The same for a field of each of @count entries: array[i] @member, as in `.status`. */
#define capio_bind_each(capio, array, count, member, ...) __extension__({ \
	const struct capio_place place_ = __VA_ARGS__; \
	const size_t count_ = (count); \
	const struct capio_slice *slice_ = capio_io_require_(capio, &place_, \
		CAPIO_IO_IS_CONST_(CAPIO_IO_TARGET((array)[0]member)), count_); \
	\
	for (size_t i_ = 0; slice_ && i_ < count_; i_++) \
		capio_io_from_slice((array)[i_]member, slice_, i_); \
	slice_ ? 0 : -1; \
})
#define CAPIO_IO_IS_CONST_(target) \
	__builtin_types_compatible_p(__typeof__(target) *, const __typeof__(target) *)

/* clang-format on */

static inline const struct capio_slice *capio_io_require_(
	struct capio *capio, const struct capio_place *place, bool read_only,
	size_t count)
{
	if (CAPIO_IO_CHECKED || capio->mapping == CAPIO_MAPPING_PAGES)
		return capio_require(
			capio, place,
			read_only ? CAPIO_ACCESS_RO : CAPIO_ACCESS_RW, count);
	capio_fail(EINVAL, "%s: unchecked pointers need mapping = \"pages\"",
		   capio->device);
	return NULL;
}

/*
 * Bytes that are lent, such as a packet. A plain pointer lies where a slot has
 * its address, so unchecked code can take one from a driver that is checked.
 */
struct capio_span {
	CAPIO_IO(uint8_t) data;
	size_t size __attribute__((aligned(16)));
};

#endif
