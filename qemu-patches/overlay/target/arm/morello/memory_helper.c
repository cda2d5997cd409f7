/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Instructions that move capabilities or tags between registers and memory.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/getpc.h"
#include "exec/cpu_ldst.h"
#include "exec/helper-proto.h"
#include "system/ram-tags.h"
#include "load.h"

#define TAGS_PER_LINE (MORELLO_LINE_SIZE / CAP_SIZE)

/* One instruction's access, with its descriptor unpacked. */
typedef struct Transfer {
    CPUARMState *env;
    MorelloAccess access;
    int mmu_idx;
    int rt[2];
    unsigned count;
} Transfer;

/* One granule, translated. Its host address is null outside RAM. */
typedef struct Granule {
    uint64_t addr;
    TaggedAddr at;
    uint8_t attrs;
    bool device;
} Granule;

static inline Transfer begin(CPUARMState *env, MorelloCheck kind, uint64_t addr,
                             uint32_t desc, uintptr_t ra)
{
    int reg = FIELD_EX32(desc, LDST_DESC, AUTHORITY);
    unsigned count = 1 + FIELD_EX32(desc, LDST_DESC, PAIR);

    return (Transfer){
        .env = env,
        .access = { kind, reg, morello_get(env, reg), addr, count * CAP_SIZE,
                    ra },
        .mmu_idx = FIELD_EX32(desc, LDST_DESC, MMU_IDX),
        .rt = { FIELD_EX32(desc, LDST_DESC, RT),
                FIELD_EX32(desc, LDST_DESC, RT2) },
        .count = count,
    };
}

/* The part of the transfer that loads or stores the granule at @addr. */
static inline MorelloAccess part(Transfer *t, MorelloCheck kind, uint64_t addr)
{
    MorelloAccess access = t->access;

    access.kind = kind;
    access.addr = addr;
    access.size = CAP_SIZE;
    return access;
}

static inline void check_alignment(Transfer *t, unsigned size)
{
    if (unlikely(t->access.addr % size)) {
        arm_cpu_do_unaligned_access(
            env_cpu(t->env), t->access.addr,
            t->access.kind == CHECK_STORE ? MMU_DATA_STORE : MMU_DATA_LOAD,
            t->mmu_idx, t->access.ra);
    }
}

static inline void check_store(Transfer *t, uint64_t addr, Capability c)
{
    MorelloAccess access = part(t, CHECK_STORE, addr);
    uint32_t perms = 0;

    if (c.tag) {
        perms = CAP_PERM_STORE_CAP |
                (cap_permits(c, CAP_PERM_GLOBAL) ? 0 : CAP_PERM_STORE_LOCAL);
    }
    morello_check(t->env, &access, perms);
}

static inline Granule translate(Transfer *t, uint64_t addr, MMUAccessType type)
{
    CPUTLBEntryFull *full;
    TaggedAddr at = probe_access_tagged(env_cpu(t->env), addr, CAP_SIZE, type,
                                        t->mmu_idx, &full, t->access.ra);

    return (Granule){ addr, at, full->extra.arm.morello_attrs,
                      (full->extra.arm.pte_attrs & 0xf0) == 0 };
}

/* CheckLoadTagsPermission() */
static void check_page_loads_tags(Transfer *t, Granule g)
{
    ARMMMUIdx mmu_idx = core_to_aa64_mmu_idx(t->mmu_idx);
    bool upper = regime_has_2_ranges(mmu_idx) && extract64(g.addr, 55, 1);
    uint32_t cctlr = morello_cctlr_el(t->env, regime_el(t->env, mmu_idx));
    bool tgen = cctlr & (upper ? R_CCTLR_TGEN1_MASK : R_CCTLR_TGEN0_MASK);

    if (g.attrs & (tgen ? MORELLO_PAGE_LOAD_FAULTS_TGEN1 :
                          MORELLO_PAGE_LOAD_FAULTS_TGEN0)) {
        MorelloAccess access = part(t, CHECK_LOAD, g.addr);

        morello_page_fault(t->env, &access, false);
    }
}

/* CheckStoreTagsPermission(), and the hardware update of the SC bit. */
static void check_page_stores_tags(Transfer *t, Granule g)
{
    if (g.attrs & (MORELLO_PAGE_STORE_FAULTS | MORELLO_PAGE_STORE_FAULTS_S2)) {
        MorelloAccess access = part(t, CHECK_STORE, g.addr);

        morello_page_fault(t->env, &access,
                           !(g.attrs & MORELLO_PAGE_STORE_FAULTS));
    }
    if (g.attrs & MORELLO_PAGE_STORE_DIRTIES) {
        arm_mark_capability_dirty(t->env, g.addr,
                                  core_to_aa64_mmu_idx(t->mmu_idx));
    }
}

static inline Granule translate_store(Transfer *t, uint64_t addr, bool tag)
{
    Granule g = translate(t, addr, MMU_DATA_STORE);

    if (unlikely(g.attrs) && tag) {
        check_page_stores_tags(t, g);
    }
    return g;
}

static inline TaggedWord to_word(Capability c)
{
    return (TaggedWord){ c.value, c.meta, c.tag };
}

static inline Capability from_word(TaggedWord word)
{
    return (Capability){ word.lo, word.hi, word.tag };
}

static MemOpIdx io_op(Transfer *t)
{
    return make_memop_idx(MO_LE | MO_128 | MO_ALIGN, t->mmu_idx);
}

/* What the granule holds. Devices hold no tags. */
static inline Capability read_granule(Transfer *t, Granule g)
{
    Int128 bits;

    /* A device must not see a read that is going to fault. */
    if (unlikely(g.attrs) && g.device) {
        check_page_loads_tags(t, g);
    }
    if (likely(g.at.host)) {
        return from_word(ram_tags_load(g.at));
    }
    bits = cpu_ld16_mmu(t->env, g.addr, io_op(t), t->access.ra);
    return (Capability){ int128_getlo(bits), int128_gethi(bits) };
}

static inline void write_granule(Transfer *t, Granule g, Capability c)
{
    if (likely(g.at.host)) {
        ram_tags_store(g.at, to_word(c));
    } else {
        cpu_st16_mmu(t->env, g.addr, int128_make128(c.value, c.meta), io_op(t),
                     t->access.ra);
    }
}

/* Atomic for RAM. A device just gets the write. */
static bool replace_granules(Transfer *t, Granule g, const Capability *old,
                             const Capability *new)
{
    TaggedWord from[2], to[2];

    for (unsigned i = 0; i < t->count; i++) {
        from[i] = to_word(old[i]);
        to[i] = to_word(new[i]);
        if (!g.at.host) {
            write_granule(t, g, new[i]);
            g.addr += CAP_SIZE;
        }
    }
    return !g.at.host || ram_tags_replace(g.at, t->count, from, to);
}

/*
 * What the page and the authority make of a capability on its way in:
 * CapSquashPostLoadCap().
 */
static inline Capability admit(Transfer *t, Granule g, Capability c)
{
    Capability authority = t->access.authority;

    c.tag &= !(g.attrs & MORELLO_PAGE_LOAD_CLEARS);
    if (unlikely(g.attrs) && c.tag) {
        check_page_loads_tags(t, g);
    }
    c.tag &= cap_permits(authority, CAP_PERM_LOAD_CAP);
    if (cap_is_usable(c) && !cap_permits(authority, CAP_PERM_MUTABLE_LOAD)) {
        c = cap_clear_perms(c, CAP_PERM_STORE | CAP_PERM_STORE_CAP |
                                   CAP_PERM_STORE_LOCAL |
                                   CAP_PERM_MUTABLE_LOAD);
    }
    return c;
}

/* @found gets what memory holds, and @result what the instruction sees. */
static inline void load(Transfer *t, unsigned alignment, Capability *found,
                        Capability *result)
{
    morello_check(t->env, &t->access, 0);
    check_alignment(t, alignment);
    for (unsigned i = 0; i < t->count; i++) {
        Granule g = translate(t, t->access.addr + i * CAP_SIZE, MMU_DATA_LOAD);

        found[i] = read_granule(t, g);
        result[i] = admit(t, g, found[i]);
    }
}

static inline void set_results(Transfer *t, const Capability *result)
{
    for (unsigned i = 0; i < t->count; i++) {
        morello_set(t->env, t->rt[i], result[i]);
    }
}

void morello_load(CPUARMState *env, const MorelloAccess *access, int mmu_idx,
                  Capability *result)
{
    Transfer t = { env, *access, mmu_idx, .count = access->size / CAP_SIZE };
    Capability found[2];

    load(&t, CAP_SIZE, found, result);
}

void morello_load_registers(CPUARMState *env, uint64_t addr, uint32_t desc,
                            uintptr_t ra)
{
    Transfer t = begin(env, CHECK_LOAD, addr, desc, ra);
    Capability found[2], result[2];

    load(&t, CAP_SIZE, found, result);
    set_results(&t, result);
}

void morello_store_registers(CPUARMState *env, uint64_t addr, uint32_t desc,
                             uintptr_t ra)
{
    Transfer t = begin(env, CHECK_STORE, addr, desc, ra);

    for (unsigned i = 0; i < t.count; i++, addr += CAP_SIZE) {
        Capability c = morello_get(env, t.rt[i]);

        check_store(&t, addr, c);
        check_alignment(&t, CAP_SIZE);
        write_granule(&t, translate_store(&t, addr, c.tag), c);
    }
}

/*
 * As for integers, the monitor remembers what was loaded, and the store
 * succeeds if memory still holds that.
 */
void HELPER(morello_load_exclusive)(CPUARMState *env, uint64_t addr,
                                    uint32_t desc)
{
    Transfer t = begin(env, CHECK_LOAD, addr, desc, GETPC());
    Capability result[2];

    load(&t, t.access.size, env->morello.exclusive, result);
    set_results(&t, result);
    env->exclusive_addr = addr;
    env->exclusive_val = env->morello.exclusive[0].value;
    env->exclusive_high = env->morello.exclusive[0].meta;
}

uint64_t HELPER(morello_store_exclusive)(CPUARMState *env, uint64_t addr,
                                         uint32_t desc)
{
    Transfer t = begin(env, CHECK_STORE, addr, desc, GETPC());
    Capability new[2] = { 0 };
    bool stored = false;

    for (unsigned i = 0; i < t.count; i++) {
        new[i] = morello_get(env, t.rt[i]);
        check_store(&t, addr + i * CAP_SIZE, new[i]);
    }
    check_alignment(&t, t.access.size);
    if (env->exclusive_addr == addr) {
        Granule g = translate_store(&t, addr, new[0].tag || new[1].tag);

        if (t.count == 2) {
            translate(&t, addr + CAP_SIZE, MMU_DATA_STORE); /* watchpoints */
        }
        stored = replace_granules(&t, g, env->morello.exclusive, new);
    }
    env->exclusive_addr = -1;
    return !stored;
}

/* Store @new, unless @expected is given and differs. Returns what was there. */
static Capability exchange(Transfer *t, const Capability *expected,
                           Capability new)
{
    uint64_t addr = t->access.addr;
    Capability found, result;
    Granule g;

    morello_check(t->env, &t->access, 0);
    check_store(t, addr, new);
    check_alignment(t, CAP_SIZE);
    translate(t, addr, MMU_DATA_LOAD);
    g = translate_store(t, addr, new.tag);
    do {
        found = read_granule(t, g);
        result = admit(t, g, found);
    } while ((!expected || cap_equal(result, *expected)) &&
             !replace_granules(t, g, &found, &new));
    return result;
}

/* RT is the new value. RT2 is compared, and then receives the old value. */
void HELPER(morello_cas)(CPUARMState *env, uint64_t addr, uint32_t desc)
{
    Transfer t = begin(env, CHECK_LOAD, addr, desc, GETPC());
    Capability expected = morello_get(env, t.rt[1]);

    morello_set(env, t.rt[1],
                exchange(&t, &expected, morello_get(env, t.rt[0])));
}

/* RT2 is the new value, and RT receives the old one. */
void HELPER(morello_swp)(CPUARMState *env, uint64_t addr, uint32_t desc)
{
    Transfer t = begin(env, CHECK_LOAD, addr, desc, GETPC());

    morello_set(env, t.rt[0], exchange(&t, NULL, morello_get(env, t.rt[1])));
}

uint64_t HELPER(morello_ldct)(CPUARMState *env, uint64_t addr, uint32_t desc)
{
    Transfer t = begin(env, CHECK_LOAD, addr, desc, GETPC());
    uint64_t tags = 0;

    t.access.size = MORELLO_LINE_SIZE;
    morello_check(env, &t.access, 0);
    check_alignment(&t, MORELLO_LINE_SIZE);
    for (unsigned i = 0; i < TAGS_PER_LINE; i++, addr += CAP_SIZE) {
        Granule g = translate(&t, addr, MMU_DATA_LOAD);

        if (g.at.host) {
            tags |= admit(&t, g, read_granule(&t, g)).tag << i;
        } else if (g.device) {
            check_page_loads_tags(&t, g);
        }
    }
    return tags;
}

void HELPER(morello_stct)(CPUARMState *env, uint64_t addr, uint32_t desc,
                          uint64_t tags)
{
    Transfer t = begin(env, CHECK_STORE, addr, desc, GETPC());

    if (!morello_may_set_tags(env)) {
        tags = 0;
    }
    for (unsigned i = 0; i < TAGS_PER_LINE; i++, addr += CAP_SIZE) {
        bool tag = extract64(tags, i, 1);
        MorelloAccess access = part(&t, CHECK_STORE, addr);
        TaggedWord old, new;
        Granule g;

        morello_check(env, &access, tag ? CAP_PERM_STORE_CAP : 0);
        check_alignment(&t, MORELLO_LINE_SIZE);
        g = translate_store(&t, addr, tag);
        while (g.at.host) {
            old = new = ram_tags_load(g.at);
            new.tag = tag;
            if (old.tag == tag || ram_tags_replace(g.at, 1, &old, &new)) {
                break;
            }
        }
    }
}

/* A compare-and-swap that fails writes nothing, but must be allowed to. */
void HELPER(morello_probe_store)(CPUARMState *env, uint64_t addr, uint32_t oi)
{
    CPUTLBEntryFull *full;

    probe_access_tagged(env_cpu(env), addr, memop_size(get_memop(oi)),
                        MMU_DATA_STORE, get_mmuidx(oi), &full, GETPC());
}

/* An atomic on a device restarts with the other CPUs stopped: before it reads. */
void HELPER(morello_probe_atomic)(CPUARMState *env, uint64_t addr, uint32_t oi)
{
    unsigned size = memop_size(get_memop(oi));
    CPUTLBEntryFull *full;

    if (addr % size == 0 &&
        !probe_access_tagged(env_cpu(env), addr, size, MMU_DATA_LOAD,
                             get_mmuidx(oi), &full, GETPC())
             .host) {
        cpu_loop_exit_atomic(env_cpu(env), GETPC());
    }
}
