/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tags of one page, and the operations on them that take no lock. They are
 * inline, because they are most of what a capability load or store costs.
 */
#ifndef SYSTEM_RAM_TAGS_PAGE_H
#define SYSTEM_RAM_TAGS_PAGE_H

#include "qemu/atomic128.h"
#include "qemu/rcu.h"
#include "qemu/seqlock.h"
#include "qemu/units.h"
#include "system/ram-tags.h"

#define TAG_PAGE_SIZE       4096
#define TAGS_PER_PAGE       (TAG_PAGE_SIZE / RAM_TAG_GRANULE)
#define TAG_PAGES_PER_TABLE 4096
#define MAX_TAGGED_RAM      (1 * TiB)

/*
 * Starting to watch a page costs a scan of every TLB. A page that has lost its
 * last tag therefore stays watched for writes to up to this many granules, in case it
 * is a stack that gains and loses tags all the time.
 */
#define TAG_WRITES_PER_REVIEW 2048

typedef struct TagCopy {
    uint64_t lo, hi;
    uint64_t base, last; /* of its summary */
} QEMU_ALIGNED(16) TagCopy;

typedef struct TagPage {
    struct rcu_head rcu;
    QemuSpin lock;   /* held to set a tag, and to retire the page */
    QemuSeqLock seq; /* lets loads run without the lock. Odd once retired. */
    bool retired;
    bool watched; /* unless this is tag_page_none */
    unsigned writes;
    uint8_t tag[TAGS_PER_PAGE]; /* zero, or the status of its summary */
    TagCopy copy[TAGS_PER_PAGE];
} TagPage;

/*
 * It stands for every page that is not watched, which spares generated code a
 * branch. Its tags stay zero, and its copies mean nothing.
 */
extern TagPage tag_page_none;

/* Two levels, indexed by ram_addr_t. Tables are never freed. */
extern TagPage *
    *tag_tables[MAX_TAGGED_RAM / TAG_PAGE_SIZE / TAG_PAGES_PER_TABLE];

static inline unsigned tag_granule_of(ram_addr_t addr)
{
    return addr % TAG_PAGE_SIZE / RAM_TAG_GRANULE;
}

static inline TagPage **tag_page_slot(ram_addr_t addr)
{
    ram_addr_t page = addr / TAG_PAGE_SIZE;
    TagPage **table;

    if (addr >= MAX_TAGGED_RAM) {
        return NULL;
    }
    table = qatomic_rcu_read(&tag_tables[page / TAG_PAGES_PER_TABLE]);
    return table ? &table[page % TAG_PAGES_PER_TABLE] : NULL;
}

static inline TagPage *tag_page_of(ram_addr_t addr)
{
    TagPage **slot = tag_page_slot(addr);
    TagPage *page = slot ? qatomic_rcu_read(slot) : NULL;

    return page == &tag_page_none ? NULL : page;
}

static inline Int128 tagged_word_bits(TaggedWord word)
{
    Int128 bits = int128_make128(word.lo, word.hi);

    return HOST_BIG_ENDIAN ? bswap128(bits) : bits;
}

static inline TaggedWord tagged_word_read(const void *host)
{
    Int128 bits;

    if (!HAVE_ATOMIC128_RO) {
        return (TaggedWord){ ldq_le_p(host), ldq_le_p(host + 8) };
    }
    bits = atomic16_read_ro(host);
    bits = HOST_BIG_ENDIAN ? bswap128(bits) : bits;
    return (TaggedWord){ int128_getlo(bits), int128_gethi(bits) };
}

static inline void tagged_word_write(void *host, TaggedWord word, bool atomic)
{
    if (atomic && HAVE_ATOMIC128_RW) {
        atomic16_set(host, tagged_word_bits(word));
    } else {
        stq_le_p(host, word.lo);
        stq_le_p(host + 8, word.hi);
    }
}

static inline TaggedWord tag_page_read(TagPage *page, unsigned i, void *host)
{
    TaggedWord word = tagged_word_read(host);

    word.tag = qatomic_read(&page->tag[i]) && page->copy[i].lo == word.lo &&
               page->copy[i].hi == word.hi;
    return word;
}

static inline void tag_page_clear(TagPage *page, unsigned i)
{
    qatomic_set(&page->tag[i], false);
}

/* One attempt at ram_tags_load(). It fails if another thread got in the way. */
static inline QEMU_ALWAYS_INLINE bool ram_tags_try_load(TaggedAddr at,
                                                        TaggedWord *word)
{
    TagPage *page = tag_page_of(at.ram);
    unsigned seq;

    if (!page) {
        /* A page is watched before it receives its first capability. */
        *word = tagged_word_read(at.host);
        smp_rmb();
        return !tag_page_of(at.ram);
    }
    seq = seqlock_read_begin(&page->seq);
    *word = tag_page_read(page, tag_granule_of(at.ram), at.host);
    return !seqlock_read_retry(&page->seq, seq);
}

/*
 * ram_tags_store(), if it needs no lock. It needs none if no tag is made or
 * lost: should another CPU store a capability here meanwhile, the copy tells
 * whose bits have stayed.
 */
static inline QEMU_ALWAYS_INLINE bool ram_tags_try_store(TaggedAddr at,
                                                         TaggedWord word)
{
    TagPage *page = tag_page_of(at.ram);

    if (word.tag ||
        (page && qatomic_read(&page->tag[tag_granule_of(at.ram)]))) {
        return false;
    }
    tagged_word_write(at.host, word, true);
    return true;
}

/* ram_tags_clear() of one granule, unless the page needs more than that. */
static inline bool ram_tags_try_clear(ram_addr_t addr)
{
    TagPage *page = tag_page_of(addr);
    unsigned writes;

    if (!page) {
        return false;
    }
    writes = qatomic_read(&page->writes) + 1;
    if (writes >= TAG_WRITES_PER_REVIEW) {
        return false;
    }
    qatomic_set(&page->writes, writes);
    tag_page_clear(page, tag_granule_of(addr));
    return true;
}

#endif
