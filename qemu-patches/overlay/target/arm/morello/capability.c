/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Compressed bounds.
 *
 * A capability keeps 16 bits of its base and of its limit, both shifted right
 * by an exponent. The bits above come from its address, so the address may only
 * move within a window of 2^(exponent + 16) bytes around the bounds. The window
 * starts in the eighth of that size below the eighth that holds the base.
 */
#include "qemu/osdep.h"
#include "capability.h"

#define MANTISSA_BITS 16
#define MAX_EXPONENT  50
#define NULL_EXPONENT 63 /* of the null capability: bounds cover everything */
#define EXPONENT_BITS 3  /* taken from the low end of each mantissa */
#define ADDRESS_SPACE ((__uint128_t)1 << 64)

const char *const cap_perm_names[R_CAP_META_PERMS_LENGTH] = {
    "global",          "executive",      "user0",
    "user1",           "user2",          "user3",
    "mutable-load",    "compartment-id", "branch-sealed-pair",
    "system",          "unseal",         "seal",
    "store-local-cap", "store-cap",      "load-cap",
    "execute",         "store",          "load",
};

static bool has_internal_exponent(Capability c)
{
    return !FIELD_EX64(c.meta, CAP_META, EXP_ZERO);
}

unsigned cap_exponent(Capability c)
{
    unsigned low = extract64(~c.meta, R_CAP_META_BOTTOM_SHIFT, EXPONENT_BITS);
    unsigned high = extract64(~c.meta, R_CAP_META_TOP_SHIFT, EXPONENT_BITS);

    return has_internal_exponent(c) ? high << EXPONENT_BITS | low : 0;
}

static bool exponent_is_valid(unsigned exp)
{
    return exp <= MAX_EXPONENT || exp == NULL_EXPONENT;
}

/* CapBoundsUsesValue() */
static bool bounds_depend_on_address(unsigned exp)
{
    return exp + MANTISSA_BITS < 64;
}

/* CapBoundsAddress(): the flags take no part in the bounds. */
static uint64_t without_flags(uint64_t value)
{
    return sextract64(value, 0, 56);
}

static unsigned mantissa(Capability c, unsigned field)
{
    return has_internal_exponent(c) ? field & -(1u << EXPONENT_BITS) : field;
}

static uint16_t bottom_of(Capability c)
{
    return mantissa(c, FIELD_EX64(c.meta, CAP_META, BOTTOM));
}

/* The two high bits are not stored: they follow from the length's range. */
static uint16_t top_of(Capability c)
{
    unsigned top = mantissa(c, FIELD_EX64(c.meta, CAP_META, TOP));
    unsigned bottom = bottom_of(c);
    unsigned carry = top < extract32(bottom, 0, R_CAP_META_TOP_LENGTH);
    unsigned high =
        (bottom >> R_CAP_META_TOP_LENGTH) + has_internal_exponent(c) + carry;

    return high << R_CAP_META_TOP_LENGTH | top;
}

static uint16_t window_start(Capability c)
{
    const unsigned eighth = 1 << (MANTISSA_BITS - 3);

    return (bottom_of(c) & -eighth) - eighth;
}

/* CapGetBounds() */
CapBounds cap_bounds(Capability c)
{
    unsigned exp = cap_exponent(c);
    uint16_t start = window_start(c);
    __uint128_t window, base, limit;
    uint64_t address;

    if (exp > MAX_EXPONENT) {
        return (CapBounds){ 0, ADDRESS_SPACE, exponent_is_valid(exp) };
    }

    /* Find where the window starts; base and limit are offsets into it. */
    address = without_flags(c.value) >> exp;
    window = (__uint128_t)address - (uint16_t)(address - start);
    base = (window + (uint16_t)(bottom_of(c) - start)) << exp;
    limit = (window + (uint16_t)(top_of(c) - start)) << exp;
    limit %= 2 * ADDRESS_SPACE;

    /* Bit 64 of the limit is wrong if the window wraps round memory. */
    if (exp < MAX_EXPONENT - 1 &&
        (((unsigned)(limit >> 63) - ((uint64_t)base >> 63)) & 2)) {
        limit ^= ADDRESS_SPACE;
    }
    return (CapBounds){ base, limit, true };
}

__uint128_t cap_length(Capability c)
{
    CapBounds bounds = cap_bounds(c);

    return (bounds.limit - bounds.base) % (2 * ADDRESS_SPACE);
}

uint64_t cap_offset(Capability c)
{
    return c.value - cap_bounds(c).base;
}

/* CapIsRangeInBounds() */
bool cap_covers(Capability c, uint64_t addr, unsigned size)
{
    CapBounds bounds = cap_bounds(c);

    return bounds.valid && addr >= bounds.base &&
           (__uint128_t)addr + size <= bounds.limit;
}

/* CapIsSubSetOf() */
bool cap_is_subset(Capability inner, Capability outer)
{
    CapBounds in = cap_bounds(inner), out = cap_bounds(outer);

    return in.valid && out.valid && in.base >= out.base &&
           in.limit <= out.limit && cap_permits(outer, cap_perms(inner));
}

/* Bit 55 selects the half of the address space that small bounds lie in. */
static Capability move(Capability c, uint64_t value, bool representable)
{
    bool other_half = bounds_depend_on_address(cap_exponent(c)) &&
                      extract64(c.value ^ value, 55, 1);

    c.value = value;
    return cap_keep_tag_if(c, representable && !other_half);
}

/* CapSetValue() */
Capability cap_set_value(Capability c, uint64_t value)
{
    CapBounds old = cap_bounds(c);
    CapBounds new = cap_bounds((Capability){ value, c.meta });

    return move(c, value,
                old.valid && old.base == new.base && old.limit == new.limit);
}

/*
 * CapIsRepresentableFast(). It ignores the bits below the exponent, so it may
 * refuse an address at the very edge of the window.
 */
static bool stays_in_window(Capability c, uint64_t increment)
{
    unsigned exp = cap_exponent(c);
    int64_t step;
    uint16_t room;

    if (!bounds_depend_on_address(exp)) {
        return exponent_is_valid(exp);
    }
    step = (int64_t)without_flags(increment) >> exp;
    room = window_start(c) - (without_flags(c.value) >> exp);

    switch (step >> MANTISSA_BITS) {
    case 0:
        return (uint16_t)step < (uint16_t)(room - 1);
    case -1:
        return (uint16_t)step >= room && room != 0;
    default:
        return false;
    }
}

/* CapAdd() */
Capability cap_add(Capability c, uint64_t increment)
{
    return move(c, c.value + increment, stays_in_window(c, increment));
}

/* CapSetOffset() */
Capability cap_set_offset(Capability c, uint64_t offset)
{
    return cap_add(c, offset - cap_offset(c));
}

/* The number of low bits that must be zero in a base and limit this far apart. */
static unsigned alignment_bits(uint64_t base, uint64_t length)
{
    unsigned bits;
    __uint128_t top;

    if (length < 1 << (MANTISSA_BITS - 2)) {
        return 0;
    }
    bits = 64 - clz64(length >> (MANTISSA_BITS - 1)) + EXPONENT_BITS;

    /* Rounding outward can make the length one bit longer. */
    top = ((__uint128_t)base + length + MAKE_64BIT_MASK(0, bits)) >> bits;
    return bits + ((top - (base >> bits)) >> (MANTISSA_BITS - 4) & 1);
}

/* CapSetBounds() */
Capability cap_set_bounds(Capability c, uint64_t length, bool exact)
{
    bool was_small = bounds_depend_on_address(cap_exponent(c));
    uint64_t base = was_small ? without_flags(c.value) : c.value;
    __uint128_t limit = (__uint128_t)base + length;
    unsigned bits = alignment_bits(base, length);
    unsigned exp = bits ? bits - EXPONENT_BITS : 0;
    uint64_t lost = (1ull << bits) - 1;
    uint16_t bottom = (base & ~lost) >> exp;
    uint16_t top = ((limit + lost) & ~(__uint128_t)lost) >> exp;
    CapBounds old = cap_bounds(c);

    c.tag &= old.valid && base >= old.base && limit <= old.limit;
    c.tag &= !exact || !((base | limit) & lost);
    /* Flags that were part of large bounds cannot be part of small ones. */
    c.tag &= !bounds_depend_on_address(exp) || base == without_flags(base);

    if (bits) {
        bottom |= extract32(~exp, 0, EXPONENT_BITS);
        top |= extract32(~exp, EXPONENT_BITS, EXPONENT_BITS);
    }
    c.meta = FIELD_DP64(c.meta, CAP_META, BOTTOM, bottom);
    c.meta = FIELD_DP64(c.meta, CAP_META, TOP, top);
    c.meta = FIELD_DP64(c.meta, CAP_META, EXP_ZERO, !bits);
    return c;
}

/* CapGetRepresentableMask() */
uint64_t cap_representable_mask(uint64_t length)
{
    return UINT64_MAX << alignment_bits(UINT64_MAX - length, length);
}
