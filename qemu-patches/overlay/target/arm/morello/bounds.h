/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decoding compressed bounds. It is inline, as every load of a capability does it.
 *
 * A capability keeps 16 bits of its base and of its limit, both shifted right
 * by an exponent. The bits above come from its address, so the address may only
 * move within a window of 2^(exponent + 16) bytes around the bounds. The window
 * starts in the eighth of that size below the eighth that holds the base.
 */
#ifndef TARGET_ARM_MORELLO_BOUNDS_H
#define TARGET_ARM_MORELLO_BOUNDS_H

#include "capability.h"

#define CAP_MANTISSA_BITS 16
#define CAP_MAX_EXPONENT  50
#define CAP_NULL_EXPONENT 63 /* of the null capability: it covers everything */
#define CAP_EXPONENT_BITS 3  /* taken from the low end of each mantissa */

typedef struct CapBounds {
    uint64_t base;
    __uint128_t limit; /* 65 bits; one past the last byte */
    bool valid;
} CapBounds;

static inline bool cap_has_internal_exponent(Capability c)
{
    return !FIELD_EX64(c.meta, CAP_META, EXP_ZERO);
}

/* Bounds have a granularity of about 2^exponent bytes. */
static inline unsigned cap_exponent(Capability c)
{
    unsigned low =
        extract64(~c.meta, R_CAP_META_BOTTOM_SHIFT, CAP_EXPONENT_BITS);
    unsigned high = extract64(~c.meta, R_CAP_META_TOP_SHIFT, CAP_EXPONENT_BITS);

    return cap_has_internal_exponent(c) ? high << CAP_EXPONENT_BITS | low : 0;
}

static inline bool cap_exponent_is_valid(unsigned exp)
{
    return exp <= CAP_MAX_EXPONENT || exp == CAP_NULL_EXPONENT;
}

/* CapBoundsAddress(): the flags take no part in the bounds. */
static inline uint64_t cap_without_flags(uint64_t value)
{
    return sextract64(value, 0, 56);
}

static inline unsigned cap_mantissa(Capability c, unsigned field)
{
    return cap_has_internal_exponent(c) ? field & -(1u << CAP_EXPONENT_BITS) :
                                          field;
}

static inline uint16_t cap_window_start(Capability c)
{
    const unsigned eighth = 1 << (CAP_MANTISSA_BITS - 3);

    return (FIELD_EX64(c.meta, CAP_META, BOTTOM) & -eighth) - eighth;
}

static inline QEMU_ALWAYS_INLINE CapBounds cap_decode_bounds(Capability c)
{
    unsigned exp = cap_exponent(c);
    unsigned bottom = cap_mantissa(c, FIELD_EX64(c.meta, CAP_META, BOTTOM));
    unsigned top = cap_mantissa(c, FIELD_EX64(c.meta, CAP_META, TOP));
    uint16_t start = cap_window_start(c);
    uint64_t address, base, length; /* in units of 2^exp */
    __uint128_t limit;

    if (exp > CAP_MAX_EXPONENT) {
        return (CapBounds){ 0, (__uint128_t)1 << 64,
                            cap_exponent_is_valid(exp) };
    }
    address = cap_without_flags(c.value) >> exp;
    base = address - (uint16_t)(address - start) + (uint16_t)(bottom - start);
    /* The top's two high bits are not stored: the length's range gives them. */
    length = extract32(top - bottom, 0, R_CAP_META_TOP_LENGTH) |
             cap_has_internal_exponent(c) << R_CAP_META_TOP_LENGTH;

    if (likely(exp < CAP_MAX_EXPONENT - 1)) {
        limit = (__uint128_t)(base << exp) + (length << exp);
    } else {
        /* The window is larger than memory, and the base loses its bit 64. */
        limit = (__uint128_t)extract64(base + length, 0, 65 - exp) << exp;
    }
    return (CapBounds){ base << exp, limit, true };
}

/* CapGetBounds(). The first copy is compiled for an exponent of zero. */
static inline QEMU_ALWAYS_INLINE CapBounds cap_bounds(Capability c)
{
    if (likely(!cap_has_internal_exponent(c))) {
        return cap_decode_bounds(c);
    }
    return cap_decode_bounds(c);
}

#endif
