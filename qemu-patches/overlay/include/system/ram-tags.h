/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Capability tags of guest RAM: one bit for each aligned 16 bytes.
 *
 * Only pages that hold tags have tag storage. Such a page is "watched": the
 * TLB sends stores to it down the slow path, which clears the tags. Stores to
 * all other pages cost what they cost without tags.
 *
 * Beside each tag lies a copy of the 128 bits that it was stored with, and a
 * load returns the tag only if memory still equals that copy. So a valid tag is
 * never seen on bytes that some other write has touched, even while that write
 * races with the load, and data writes need no lock. The worst that such a race
 * can do is to lose a tag.
 *
 * The CPU's summary of the capability lies there too, so that generated code
 * can load one into a register without decoding it.
 *
 * Call everything here inside an RCU critical section.
 */
#ifndef SYSTEM_RAM_TAGS_H
#define SYSTEM_RAM_TAGS_H

#include "exec/cpu-common.h"

#define RAM_TAG_GRANULE 16

/* One granule, as two little-endian words and a tag. */
typedef struct TaggedWord {
    uint64_t lo;
    uint64_t hi;
    bool tag;
} TaggedWord;

/* One granule of RAM, by both of its names. */
typedef struct TaggedAddr {
    void *host;
    ram_addr_t ram;
} TaggedAddr;

/* What a CPU makes of a tagged word. Here it matters only that @status != 0. */
typedef struct TagSummary {
    uint8_t status;
    uint64_t base;
    uint64_t last;
} TagSummary;

typedef TagSummary SummariseFn(TaggedWord word);

/* Where the tag storage of the page around @addr is, now or ever after. */
struct TagPage **ram_tags_slot(ram_addr_t addr);

static inline bool tagged_word_equal(TaggedWord a, TaggedWord b)
{
    return a.lo == b.lo && a.hi == b.hi && a.tag == b.tag;
}

/* Must stores to the page around @addr be reported to ram_tags_clear()? */
bool ram_tags_watched(ram_addr_t addr);

/* Clear the tag of every granule that a data write to this range touches. */
void ram_tags_clear(ram_addr_t addr, ram_addr_t length);

TaggedWord ram_tags_load(TaggedAddr at);
void ram_tags_store(TaggedAddr at, TaggedWord word);

/*
 * If the @count granules from @at equal @old, replace them with @new and return
 * true, all in one step. They must lie in one page.
 */
bool ram_tags_replace(TaggedAddr at, unsigned count, const TaggedWord *old,
                      const TaggedWord *new);

/* Allow tags, and make them part of snapshots. May be called repeatedly. */
void ram_tags_enable(SummariseFn *summarise);

/*
 * probe_access_full() for an access that moves tags. It handles watchpoints
 * and self-modifying code, but clears no tag. Returns a null host pointer if
 * the address is not in writable RAM (for a load: not in RAM).
 */
TaggedAddr probe_access_tagged(CPUState *cpu, vaddr addr, int size,
                               MMUAccessType access_type, int mmu_idx,
                               CPUTLBEntryFull **pfull, uintptr_t retaddr);

#endif
