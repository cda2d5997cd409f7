/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Morello capabilities as values: the format, and every way to derive one from
 * another. Nothing here knows of a CPU. Names in CamelCase() are functions of
 * Arm's specification.
 */
#ifndef TARGET_ARM_MORELLO_CAPABILITY_H
#define TARGET_ARM_MORELLO_CAPABILITY_H

#include "qemu/bitops.h"
#include "hw/registerfields.h"

#define CAP_SIZE 16

typedef struct Capability {
    uint64_t value; /* bits 63:0, the address; its top byte is the flags */
    uint64_t meta;  /* bits 127:64 */
    bool tag;
} Capability;

FIELD(CAP_META, BOTTOM, 0, 16)
FIELD(CAP_META, TOP, 16, 14)
FIELD(CAP_META, EXP_ZERO, 30, 1) /* clear: the exponent is in the bounds */
FIELD(CAP_META, OTYPE, 31, 15)
FIELD(CAP_META, PERMS, 46, 18)

enum {
    CAP_PERM_GLOBAL = 1 << 0,
    CAP_PERM_EXECUTIVE = 1 << 1,
    CAP_PERM_MUTABLE_LOAD = 1 << 6,
    CAP_PERM_BRANCH_SEALED_PAIR = 1 << 8,
    CAP_PERM_SYSTEM = 1 << 9,
    CAP_PERM_UNSEAL = 1 << 10,
    CAP_PERM_SEAL = 1 << 11,
    CAP_PERM_STORE_LOCAL = 1 << 12,
    CAP_PERM_STORE_CAP = 1 << 13,
    CAP_PERM_LOAD_CAP = 1 << 14,
    CAP_PERM_EXECUTE = 1 << 15,
    CAP_PERM_STORE = 1 << 16,
    CAP_PERM_LOAD = 1 << 17,

    /* What it takes to move any capability unchanged. */
    CAP_PERMS_LOAD_ANY = CAP_PERM_LOAD | CAP_PERM_LOAD_CAP |
        CAP_PERM_MUTABLE_LOAD,
    CAP_PERMS_STORE_ANY = CAP_PERM_STORE | CAP_PERM_STORE_CAP |
        CAP_PERM_STORE_LOCAL,
};

extern const char *const cap_perm_names[R_CAP_META_PERMS_LENGTH];

enum {
    CAP_OTYPE_UNSEALED,
    CAP_OTYPE_RB,  /* unsealed by a branch to it: a sentry */
    CAP_OTYPE_LPB, /* unsealed by a load-pair-and-branch through it */
    CAP_OTYPE_LB,  /* unsealed by a load-and-branch through it */
    CAP_OTYPE_MAX = (1 << R_CAP_META_OTYPE_LENGTH) - 1,
};

#define CAP_NO_SEALING UINT64_MAX
#define CAP_FLAGS_MASK MAKE_64BIT_MASK(56, 8)

#define CAP_NULL ((Capability){ 0 })
/* All permissions over all of memory. */
#define CAP_ROOT ((Capability){ .meta = 0xffffc00000010005ull, .tag = true })

static inline Capability cap_from_integer(uint64_t value)
{
    return (Capability){ .value = value };
}

static inline bool cap_equal(Capability a, Capability b)
{
    return a.value == b.value && a.meta == b.meta && a.tag == b.tag;
}

static inline uint32_t cap_perms(Capability c)
{
    return FIELD_EX64(c.meta, CAP_META, PERMS);
}

static inline bool cap_permits(Capability c, uint32_t perms)
{
    return (cap_perms(c) & perms) == perms;
}

static inline unsigned cap_otype(Capability c)
{
    return FIELD_EX64(c.meta, CAP_META, OTYPE);
}

static inline bool cap_is_sealed(Capability c)
{
    return cap_otype(c) != CAP_OTYPE_UNSEALED;
}

/* Tagged and unsealed: fit to authorise something. */
static inline bool cap_is_usable(Capability c)
{
    return c.tag && !cap_is_sealed(c);
}

static inline Capability cap_keep_tag_if(Capability c, bool keep)
{
    c.tag &= keep;
    return c;
}

static inline Capability cap_with_otype(Capability c, uint64_t otype)
{
    c.meta = FIELD_DP64(c.meta, CAP_META, OTYPE, otype & CAP_OTYPE_MAX);
    return c;
}

static inline Capability cap_unsealed(Capability c)
{
    return cap_with_otype(c, CAP_OTYPE_UNSEALED);
}

static inline Capability cap_clear_perms(Capability c, uint64_t perms)
{
    c.meta &= ~(perms << R_CAP_META_PERMS_SHIFT);
    return c;
}

__uint128_t cap_length(Capability c);
uint64_t cap_offset(Capability c);
bool cap_covers(Capability c, uint64_t addr, unsigned size);
bool cap_is_subset(Capability inner, Capability outer);

/*
 * These clear the tag if the result would have other bounds than asked for.
 * They ignore sealing, which is for the instruction to judge.
 */
Capability cap_set_value(Capability c, uint64_t value);
Capability cap_add(Capability c, uint64_t increment);
Capability cap_set_offset(Capability c, uint64_t offset);
Capability cap_set_bounds(Capability c, uint64_t length, bool exact);

/* The alignment, as a mask, that makes bounds of this length exact. */
uint64_t cap_representable_mask(uint64_t length);

#endif
