/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Capability tags of guest RAM. The header explains the scheme.
 */
#include "qemu/osdep.h"
#include "qemu/atomic128.h"
#include "qemu/error-report.h"
#include "qemu/rcu.h"
#include "qemu/seqlock.h"
#include "qemu/units.h"
#include "exec/cputlb.h"
#include "exec/ramblock.h"
#include "exec/ramlist.h"
#include "hw/core/cpu.h"
#include "migration/qemu-file.h"
#include "migration/register.h"
#include "system/ram-tags.h"

#define TAG_PAGE_SIZE   4096
#define TAGS_PER_PAGE   (TAG_PAGE_SIZE / RAM_TAG_GRANULE)
#define PAGES_PER_TABLE 4096
#define MAX_RAM         (1 * TiB)

/*
 * Starting to watch a page costs a scan of every TLB. A page that has lost its
 * last tag therefore stays watched for up to this many data writes, in case it
 * is a stack that gains and loses tags all the time.
 */
#define WRITES_PER_REVIEW 512

typedef struct TagPage {
    struct rcu_head rcu;
    QemuSpin lock;   /* held to set a tag, and to retire the page */
    QemuSeqLock seq; /* lets loads run without the lock */
    bool retired;
    unsigned writes;
    uint8_t tag[TAGS_PER_PAGE];
    struct {
        uint64_t lo, hi;
    } copy[TAGS_PER_PAGE];
} TagPage;

/* Two levels, indexed by ram_addr_t. Tables are never freed. */
static TagPage **tables[MAX_RAM / TAG_PAGE_SIZE / PAGES_PER_TABLE];

static inline unsigned granule_of(ram_addr_t addr)
{
    return addr % TAG_PAGE_SIZE / RAM_TAG_GRANULE;
}

static inline TagPage **find_slot(ram_addr_t addr)
{
    ram_addr_t page = addr / TAG_PAGE_SIZE;
    TagPage **table;

    if (addr >= MAX_RAM) {
        return NULL;
    }
    table = qatomic_rcu_read(&tables[page / PAGES_PER_TABLE]);
    return table ? &table[page % PAGES_PER_TABLE] : NULL;
}

static inline TagPage *find_page(ram_addr_t addr)
{
    TagPage **slot = find_slot(addr);

    return slot ? qatomic_rcu_read(slot) : NULL;
}

static TagPage **make_slot(ram_addr_t addr)
{
    if (addr >= MAX_RAM) {
        error_report("capability tags cover only the first 1 TiB of RAM");
        exit(EXIT_FAILURE);
    }
    if (!find_slot(addr)) {
        size_t index = addr / TAG_PAGE_SIZE / PAGES_PER_TABLE;
        TagPage **table = g_new0(TagPage *, PAGES_PER_TABLE);

        if (qatomic_cmpxchg(&tables[index], NULL, table)) {
            g_free(table);
        }
    }
    return find_slot(addr);
}

/* Start to watch the page. Returns it locked, or NULL if another thread won. */
static TagPage *watch_page(TaggedAddr at)
{
    TagPage *page = g_malloc(sizeof(*page));
    CPUState *cpu;

    memset(page, 0, offsetof(TagPage, copy));
    qemu_spin_init(&page->lock);
    seqlock_init(&page->seq);

    /* No tag can be set before the lock is dropped, when every TLB knows. */
    qemu_spin_lock(&page->lock);
    if (qatomic_cmpxchg(make_slot(at.ram), NULL, page)) {
        g_free(page);
        return NULL;
    }
    CPU_FOREACH(cpu) {
        tlb_reset_dirty(cpu, (uintptr_t)at.host - at.ram % TAG_PAGE_SIZE,
                        TAG_PAGE_SIZE);
    }
    return page;
}

static TagPage *lock_page(TaggedAddr at)
{
    for (;;) {
        TagPage *page = find_page(at.ram);

        if (!page) {
            page = watch_page(at);
            if (page) {
                return page;
            }
            continue;
        }
        qemu_spin_lock(&page->lock);
        if (!page->retired) {
            return page;
        }
        qemu_spin_unlock(&page->lock);
    }
}

static void retire_if_empty(TagPage *page, ram_addr_t addr)
{
    bool retire;

    qemu_spin_lock(&page->lock);
    retire = !page->retired && !memchr(page->tag, true, TAGS_PER_PAGE);
    if (retire) {
        qatomic_set(&page->retired, true);
        qatomic_set(find_slot(addr), NULL);
    }
    qemu_spin_unlock(&page->lock);
    if (retire) {
        g_free_rcu(page, rcu);
    }
}

bool ram_tags_watched(ram_addr_t addr)
{
    return find_page(addr);
}

static void clear_in_page(TagPage *page, ram_addr_t addr, ram_addr_t length)
{
    unsigned writes = qatomic_read(&page->writes) + 1;

    for (unsigned i = granule_of(addr); i <= granule_of(addr + length - 1);
         i++) {
        qatomic_set(&page->tag[i], false);
    }
    qatomic_set(&page->writes, writes);
    if (writes % WRITES_PER_REVIEW == 0 || length == TAG_PAGE_SIZE) {
        retire_if_empty(page, addr);
    }
}

void ram_tags_clear(ram_addr_t addr, ram_addr_t length)
{
    while (length) {
        ram_addr_t part = MIN(length, TAG_PAGE_SIZE - addr % TAG_PAGE_SIZE);
        TagPage *page = find_page(addr);

        if (page) {
            clear_in_page(page, addr, part);
        }
        addr += part;
        length -= part;
    }
}

static inline Int128 to_memory_order(TaggedWord word)
{
    Int128 bits = int128_make128(word.lo, word.hi);

    return HOST_BIG_ENDIAN ? bswap128(bits) : bits;
}

static inline TaggedWord read_data(const void *host)
{
    Int128 bits;

    if (!HAVE_ATOMIC128_RO) {
        return (TaggedWord){ ldq_le_p(host), ldq_le_p(host + 8) };
    }
    bits = atomic16_read_ro(host);
    bits = HOST_BIG_ENDIAN ? bswap128(bits) : bits;
    return (TaggedWord){ int128_getlo(bits), int128_gethi(bits) };
}

static inline void write_data(void *host, TaggedWord word)
{
    if (HAVE_ATOMIC128_RW) {
        atomic16_set(host, to_memory_order(word));
    } else {
        stq_le_p(host, word.lo);
        stq_le_p(host + 8, word.hi);
    }
}

/* Fails if a data write, which takes no lock, got in first. */
static bool exchange_data(void *host, TaggedWord old, TaggedWord new)
{
    Int128 expected = to_memory_order(old);

    QEMU_BUILD_BUG_ON(!HAVE_CMPXCHG128);
    return int128_eq(atomic16_cmpxchg(host, expected, to_memory_order(new)),
                     expected);
}

static inline TaggedWord read_granule(TagPage *page, unsigned i, void *host)
{
    TaggedWord word = read_data(host);

    word.tag = qatomic_read(&page->tag[i]) && page->copy[i].lo == word.lo &&
               page->copy[i].hi == word.hi;
    return word;
}

static inline void write_tag(TagPage *page, unsigned i, TaggedWord word)
{
    page->copy[i].lo = word.lo;
    page->copy[i].hi = word.hi;
    qatomic_set(&page->tag[i], word.tag);
}

TaggedWord ram_tags_load(TaggedAddr at)
{
    /* Data first: a page is watched before it receives its first capability. */
    for (;;) {
        TaggedWord word = read_data(at.host);
        TagPage *page;
        unsigned seq;

        smp_rmb();
        page = find_page(at.ram);
        if (!page) {
            return word;
        }
        seq = seqlock_read_begin(&page->seq);
        word = read_granule(page, granule_of(at.ram), at.host);
        if (!seqlock_read_retry(&page->seq, seq) &&
            !qatomic_read(&page->retired)) {
            return word;
        }
    }
}

void ram_tags_store(TaggedAddr at, TaggedWord word)
{
    TagPage *page;

    if (!word.tag && !find_page(at.ram)) {
        write_data(at.host, word);
        return;
    }
    page = lock_page(at);
    seqlock_write_begin(&page->seq);
    write_data(at.host, word);
    write_tag(page, granule_of(at.ram), word);
    seqlock_write_end(&page->seq);
    qemu_spin_unlock(&page->lock);
}

bool ram_tags_replace(TaggedAddr at, unsigned count, const TaggedWord *old,
                      const TaggedWord *new)
{
    TagPage *page = lock_page(at);
    unsigned first = granule_of(at.ram);
    bool same = true;

    assert(first + count <= TAGS_PER_PAGE);
    for (unsigned i = 0; i < count; i++) {
        void *host = at.host + i * RAM_TAG_GRANULE;

        same &= tagged_word_equal(read_granule(page, first + i, host), old[i]);
    }
    seqlock_write_begin(&page->seq);
    same = same && exchange_data(at.host, old[0], new[0]);
    for (unsigned i = 0; same && i < count; i++) {
        if (i > 0) {
            write_data(at.host + i * RAM_TAG_GRANULE, new[i]);
        }
        write_tag(page, first + i, new[i]);
    }
    seqlock_write_end(&page->seq);
    qemu_spin_unlock(&page->lock);
    return same;
}

/*
 * In a migration stream, each watched page is its block's name, its offset and
 * a byte for each tag; an empty name ends the list. RAM itself arrives first,
 * so the copies are taken from it.
 */
static TaggedAddr block_addr(RAMBlock *block, ram_addr_t offset)
{
    return (TaggedAddr){ block->host + offset, block->offset + offset };
}

static void save_tags(QEMUFile *f, void *opaque)
{
    RAMBlock *block;

    RCU_READ_LOCK_GUARD();
    RAMBLOCK_FOREACH(block) {
        for (ram_addr_t at = 0; at < block->used_length; at += TAG_PAGE_SIZE) {
            if (!ram_tags_watched(block->offset + at)) {
                continue;
            }
            qemu_put_counted_string(f, block->idstr);
            qemu_put_be64(f, at);
            for (unsigned i = 0; i < TAG_PAGE_SIZE; i += RAM_TAG_GRANULE) {
                qemu_put_byte(f, ram_tags_load(block_addr(block, at + i)).tag);
            }
        }
    }
    qemu_put_counted_string(f, "");
}

static int load_tags(QEMUFile *f, void *opaque, int version)
{
    RAMBlock *block;
    char name[256];

    RCU_READ_LOCK_GUARD();
    RAMBLOCK_FOREACH(block) {
        ram_tags_clear(block->offset, block->used_length);
    }
    while (qemu_get_counted_string(f, name)) {
        uint64_t offset = qemu_get_be64(f);

        block = qemu_ram_block_by_name(name);
        if (!block || offset >= block->used_length || offset % TAG_PAGE_SIZE) {
            error_report("tags at 0x%" PRIx64 " of '%s' match no RAM", offset,
                         name);
            return -EINVAL;
        }
        for (unsigned i = 0; i < TAG_PAGE_SIZE; i += RAM_TAG_GRANULE) {
            if (qemu_get_byte(f)) {
                TaggedAddr at = block_addr(block, offset + i);
                TaggedWord word = read_data(at.host);

                word.tag = true;
                ram_tags_store(at, word);
            }
        }
    }
    return qemu_file_get_error(f);
}

void ram_tags_register_migration(void)
{
    static const SaveVMHandlers handlers = {
        .save_state = save_tags,
        .load_state = load_tags,
    };
    static bool registered;

    if (!registered) {
        register_savevm_live("ram-tags", 0, 1, &handlers, NULL);
        registered = true;
    }
}
