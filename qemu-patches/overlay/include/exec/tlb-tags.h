/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Short cuts through the TLB for RAM that may hold capability tags. Each does
 * nothing, and returns false, unless the access needs no other attention.
 */
#ifndef EXEC_TLB_TAGS_H
#define EXEC_TLB_TAGS_H

#include "cpu.h"
#include "exec/memopidx.h"
#include "system/ram-tags-page.h"

/* probe_access_tagged(), for a page of RAM that the TLB has. */
static inline QEMU_ALWAYS_INLINE bool tlb_peek_tagged(CPUState *cpu, vaddr addr,
                                                      MMUAccessType access_type,
                                                      int mmu_idx,
                                                      TaggedAddr *at,
                                                      CPUTLBEntryFull **pfull)
{
    CPUTLBDescFast *fast = &cpu->neg.tlb.f[mmu_idx];
    size_t index =
        (addr >> TARGET_PAGE_BITS) & (fast->mask >> CPU_TLB_ENTRY_BITS);
    CPUTLBEntry *entry = &fast->table[index];
    vaddr flags =
        qatomic_read(&entry->addr_idx[access_type]) ^ (addr & TARGET_PAGE_MASK);

    if (flags && (access_type != MMU_DATA_STORE ||
                  flags != (TLB_NOTDIRTY | TLB_TAGS_ONLY))) {
        return false;
    }
    *pfull = &cpu->neg.tlb.d[mmu_idx].fulltlb[index];
    at->host = (void *)(addr + entry->addend);
    at->ram = addr + (*pfull)->xlat_section;
    return !(*pfull)->not_ram;
}

/* An aligned data store to a page that has tags, or one of two aligned halves. */
static inline QEMU_ALWAYS_INLINE bool tlb_store_beside_tags(
    CPUState *cpu, vaddr addr, uint64_t lo, uint64_t hi, MemOp size,
    MemOpIdx oi)
{
    CPUTLBEntryFull *full;
    TaggedAddr at;
    bool halves = size == MO_128 && addr % 16 == 8;
    MemOp piece = halves ? MO_64 : size;

    if (addr % memop_size(piece) ||
        (halves && (addr + 8) % TARGET_PAGE_SIZE == 0) ||
        (get_memop(oi) & MO_BSWAP) || HOST_BIG_ENDIAN ||
        memop_alignment_bits(get_memop(oi)) > piece ||
        !tlb_peek_tagged(cpu, addr, MMU_DATA_STORE, get_mmuidx(oi), &at,
                         &full) ||
        !ram_tags_try_clear(at.ram)) {
        return false;
    }
    if (halves) {
        ram_tags_clear(at.ram + 8, 8);
        qatomic_set((uint64_t *)at.host + 1, hi);
    }
    switch (piece) {
    case MO_8:
        qatomic_set((uint8_t *)at.host, lo);
        break;
    case MO_16:
        qatomic_set((uint16_t *)at.host, lo);
        break;
    case MO_32:
        qatomic_set((uint32_t *)at.host, lo);
        break;
    case MO_64:
        qatomic_set((uint64_t *)at.host, lo);
        break;
    default:
        tagged_word_write(at.host, (TaggedWord){ lo, hi },
                          (get_memop(oi) & MO_ATOM_MASK) != MO_ATOM_NONE);
    }
    return true;
}

#endif
