/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The functions of <capio/morello.h>, which describes them, in pure-capability
 * C. Include that header, and not this one.
 */
#ifndef CAPIO_MORELLO_PURECAP_H
#define CAPIO_MORELLO_PURECAP_H
#if defined(__CHERI_PURE_CAPABILITY__) && !defined(__ASSEMBLER__)

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A slot is just a pointer here, so assignment and memcpy() keep its tag. */
struct morello_cap {
	void *pointer;
};

#define MORELLO_DEFINE_GETTER(type, name)                                 \
	static inline type morello_##name(const struct morello_cap *slot) \
	{                                                                 \
		return (type)__builtin_cheri_##name##_get(slot->pointer); \
	}

MORELLO_DEFINE_GETTER(bool, tag)
MORELLO_DEFINE_GETTER(bool, sealed)
MORELLO_DEFINE_GETTER(uint64_t, base)
MORELLO_DEFINE_GETTER(uint64_t, length)
MORELLO_DEFINE_GETTER(uint64_t, address)
MORELLO_DEFINE_GETTER(uint32_t, perms)
MORELLO_DEFINE_GETTER(uint32_t, type)

static inline bool morello_equal(const struct morello_cap *a,
				 const struct morello_cap *b)
{
	return __builtin_cheri_equal_exact(a->pointer, b->pointer);
}

static inline void morello_copy(struct morello_cap *dst,
				const struct morello_cap *src)
{
	*dst = *src;
}

static inline void morello_clear(struct morello_cap *slot)
{
	slot->pointer = NULL;
}

#define MORELLO_DEFINE_SETTER(name, builtin, operand)                     \
	static inline void morello_##name(struct morello_cap *dst,        \
					  const struct morello_cap *src,  \
					  uint64_t value)                 \
	{                                                                 \
		dst->pointer =                                            \
			__builtin_cheri_##builtin(src->pointer, operand); \
	}

MORELLO_DEFINE_SETTER(set_address, address_set, value)
MORELLO_DEFINE_SETTER(set_bounds, bounds_set_exact, value)
MORELLO_DEFINE_SETTER(clear_perms, perms_and, ~value)

#define MORELLO_DEFINE_SEALER(name)                                            \
	static inline void morello_##name(struct morello_cap *dst,             \
					  const struct morello_cap *src,       \
					  const struct morello_cap *sealer)    \
	{                                                                      \
		dst->pointer =                                                 \
			__builtin_cheri_##name(src->pointer, sealer->pointer); \
	}

MORELLO_DEFINE_SEALER(seal)
MORELLO_DEFINE_SEALER(unseal)

static inline bool morello_derive(struct morello_cap *dst,
				  const struct morello_cap *src, uint64_t base,
				  uint64_t length, uint32_t perms)
{
	morello_set_address(dst, src, base);
	morello_set_bounds(dst, dst, length);
	morello_clear_perms(dst, dst, MORELLO_PERM_ALL & ~perms);
	return morello_tag(dst);
}

static inline void morello_get_ddc(struct morello_cap *dst)
{
	dst->pointer = __builtin_cheri_global_data_get();
}

static inline void morello_get_pcc(struct morello_cap *dst)
{
	dst->pointer = __builtin_cheri_program_counter_get();
}

/*
 * In assembly, since C may add the offset to the capability first, and a far
 * one would then give a tag fault in place of a bounds fault.
 */
#define MORELLO_DEFINE_ACCESSORS(bits, suffix, reg)                            \
	static inline uint##bits##_t morello_load##bits(                       \
		const struct morello_cap *slot, uint64_t offset)               \
	{                                                                      \
		uint##bits##_t value;                                          \
                                                                               \
		__asm__ volatile("ldr" suffix " %" reg "0, [%1, %2]"           \
				 : "=r"(value)                                 \
				 : "C"(slot->pointer), "r"(offset)             \
				 : "memory");                                  \
		return value;                                                  \
	}                                                                      \
                                                                               \
	static inline void morello_store##bits(const struct morello_cap *slot, \
					       uint64_t offset,                \
					       uint##bits##_t value)           \
	{                                                                      \
		__asm__ volatile("str" suffix " %" reg "0, [%1, %2]"           \
				 :                                             \
				 : "r"(value), "C"(slot->pointer), "r"(offset) \
				 : "memory");                                  \
	}

MORELLO_DEFINE_ACCESSORS(8, "b", "w")
MORELLO_DEFINE_ACCESSORS(16, "h", "w")
MORELLO_DEFINE_ACCESSORS(32, "", "w")
MORELLO_DEFINE_ACCESSORS(64, "", "x")

/* These move 8 bytes at a time: memcpy() would carry tags. */
static inline void morello_read(void *dst, const struct morello_cap *slot,
				uint64_t offset, size_t size)
{
	unsigned char *to = dst;

	for (; size >= 8; size -= 8, offset += 8, to += 8) {
		uint64_t word = morello_load64(slot, offset);

		__builtin_memcpy(to, &word, 8);
	}
	while (size--)
		*to++ = morello_load8(slot, offset++);
}

static inline void morello_write(const struct morello_cap *slot,
				 uint64_t offset, const void *src, size_t size)
{
	const unsigned char *from = src;

	for (; size >= 8; size -= 8, offset += 8, from += 8) {
		uint64_t word;

		__builtin_memcpy(&word, from, 8);
		morello_store64(slot, offset, word);
	}
	while (size--)
		morello_store8(slot, offset++, *from++);
}

#endif
#endif
