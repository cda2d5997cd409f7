/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Deriving one capability from another.
 */
#include "qemu/osdep.h"
#include "bounds.h"

#define ADDRESS_SPACE ((__uint128_t)1 << 64)

const char *const cap_perm_names[R_CAP_META_PERMS_LENGTH] = {
    "global",          "executive",      "user0",
    "user1",           "user2",          "user3",
    "mutable-load",    "compartment-id", "branch-sealed-pair",
    "system",          "unseal",         "seal",
    "store-local-cap", "store-cap",      "load-cap",
    "execute",         "store",          "load",
};

/* CapBoundsUsesValue() */
static bool bounds_depend_on_address(unsigned exp)
{
    return exp + CAP_MANTISSA_BITS < 64;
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
    CapBounds old, new;

    if (value == c.value) {
        return cap_keep_tag_if(c, cap_exponent_is_valid(cap_exponent(c)));
    }
    old = cap_bounds(c);
    new = cap_bounds((Capability){ value, c.meta });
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
        return cap_exponent_is_valid(exp);
    }
    step = (int64_t)cap_without_flags(increment) >> exp;
    room = cap_window_start(c) - (cap_without_flags(c.value) >> exp);

    switch (step >> CAP_MANTISSA_BITS) {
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

    if (length < 1 << (CAP_MANTISSA_BITS - 2)) {
        return 0;
    }
    bits = 64 - clz64(length >> (CAP_MANTISSA_BITS - 1)) + CAP_EXPONENT_BITS;

    /* Rounding outward can make the length one bit longer. */
    top = ((__uint128_t)base + length + MAKE_64BIT_MASK(0, bits)) >> bits;
    return bits + ((top - (base >> bits)) >> (CAP_MANTISSA_BITS - 4) & 1);
}

/* CapSetBounds() */
Capability cap_set_bounds(Capability c, uint64_t length, bool exact)
{
    bool was_small = bounds_depend_on_address(cap_exponent(c));
    uint64_t base = was_small ? cap_without_flags(c.value) : c.value;
    __uint128_t limit = (__uint128_t)base + length;
    unsigned bits = alignment_bits(base, length);
    unsigned exp = bits ? bits - CAP_EXPONENT_BITS : 0;
    uint64_t lost = (1ull << bits) - 1;
    uint16_t bottom = (base & ~lost) >> exp;
    uint16_t top = ((limit + lost) & ~(__uint128_t)lost) >> exp;
    CapBounds old = cap_bounds(c);

    c.tag &= old.valid && base >= old.base && limit <= old.limit;
    c.tag &= !exact || !((base | limit) & lost);
    /* Flags that were part of large bounds cannot be part of small ones. */
    c.tag &= !bounds_depend_on_address(exp) || base == cap_without_flags(base);

    if (bits) {
        bottom |= extract32(~exp, 0, CAP_EXPONENT_BITS);
        top |= extract32(~exp, CAP_EXPONENT_BITS, CAP_EXPONENT_BITS);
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
