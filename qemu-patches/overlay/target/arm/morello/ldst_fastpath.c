/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * LDR, STR, LDP and STP of capabilities, where nothing is out of the ordinary:
 * an aligned access to RAM that the TLB has, by an authority and to a page that
 * let every capability through unchanged. memory_helper.c does all the rest.
 * A CPU that runs alone has the same inline: see translate-tags.c.inc.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/getpc.h"
#include "exec/helper-proto.h"
#include "exec/tlb-tags.h"
#include "load.h"

static inline QEMU_ALWAYS_INLINE bool is_authorised(CPUMorelloState *m, int reg,
                                                    uint64_t addr,
                                                    unsigned size, bool load)
{
    uint64_t offset = addr - m->base[reg];

    return (m->status[reg] &
            (load ? MORELLO_REG_LOADS_CAPS : MORELLO_REG_STORES_CAPS)) &&
           offset <= m->last[reg] && m->last[reg] - offset >= size - 1;
}

static inline QEMU_ALWAYS_INLINE bool is_ordinary(CPUARMState *env,
                                                  uint64_t addr, uint32_t desc,
                                                  unsigned count, bool load,
                                                  TaggedAddr *at)
{
    unsigned size = count * CAP_SIZE;
    CPUTLBEntryFull *full;

    return is_authorised(&env->morello, FIELD_EX32(desc, LDST_DESC, AUTHORITY),
                         addr, size, load) &&
           addr % CAP_SIZE == 0 &&
           (count == 1 || (addr + CAP_SIZE) % TARGET_PAGE_SIZE != 0) &&
           tlb_peek_tagged(env_cpu(env), addr,
                           load ? MMU_DATA_LOAD : MMU_DATA_STORE,
                           FIELD_EX32(desc, LDST_DESC, MMU_IDX), at, &full) &&
           !full->extra.arm.morello_attrs;
}

static inline TaggedAddr next_granule(TaggedAddr at)
{
    return (TaggedAddr){ at.host + CAP_SIZE, at.ram + CAP_SIZE };
}

static inline QEMU_ALWAYS_INLINE void set(CPUARMState *env, int reg,
                                          TaggedWord word)
{
    morello_set_inline(env, reg, (Capability){ word.lo, word.hi, word.tag });
}

static inline QEMU_ALWAYS_INLINE void put(CPUARMState *env, int reg,
                                          TaggedAddr at)
{
    Capability c = morello_get_general(env, reg);

    if (!ram_tags_try_store(at, (TaggedWord){ c.value, c.meta, c.tag })) {
        ram_tags_store(at, (TaggedWord){ c.value, c.meta, c.tag });
    }
}

static inline QEMU_ALWAYS_INLINE bool try_load(CPUARMState *env, uint64_t addr,
                                               uint32_t desc, bool pair)
{
    TaggedWord first, second;
    TaggedAddr at;

    if (!is_ordinary(env, addr, desc, 1 + pair, true, &at) ||
        !ram_tags_try_load(at, &first) ||
        (pair && !ram_tags_try_load(next_granule(at), &second))) {
        return false;
    }
    set(env, FIELD_EX32(desc, LDST_DESC, RT), first);
    if (pair) {
        set(env, FIELD_EX32(desc, LDST_DESC, RT2), second);
    }
    return true;
}

static inline QEMU_ALWAYS_INLINE bool try_store(CPUARMState *env, uint64_t addr,
                                                uint32_t desc, bool pair)
{
    TaggedAddr at;

    if (!is_ordinary(env, addr, desc, 1 + pair, false, &at)) {
        return false;
    }
    put(env, FIELD_EX32(desc, LDST_DESC, RT), at);
    if (pair) {
        put(env, FIELD_EX32(desc, LDST_DESC, RT2), next_granule(at));
    }
    return true;
}

#define DO_TRANSFER(NAME, WAY, PAIR)                              \
    void HELPER(morello_##NAME)(CPUARMState * env, uint64_t addr, \
                                uint32_t desc)                    \
    {                                                             \
        if (!try_##WAY(env, addr, desc, PAIR)) {                  \
            morello_##WAY##_registers(env, addr, desc, GETPC());  \
        }                                                         \
    }

DO_TRANSFER(load, load, false)
DO_TRANSFER(load_pair, load, true)
DO_TRANSFER(store, store, false)
DO_TRANSFER(store_pair, store, true)
