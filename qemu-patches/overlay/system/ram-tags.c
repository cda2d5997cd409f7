/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Capability tags of guest RAM. The header explains the scheme.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/cutils.h"
#include "exec/cputlb.h"
#include "exec/ramblock.h"
#include "exec/ramlist.h"
#include "hw/core/cpu.h"
#include "migration/qemu-file.h"
#include "migration/register.h"
#include "system/ram-tags-page.h"
#include "system/runstate.h"

TagPage tag_page_none;
TagPage **tag_tables[ARRAY_SIZE(tag_tables)];

static SummariseFn *summarise;

TagPage **ram_tags_slot(ram_addr_t addr)
{
    static TagPage *beyond = &tag_page_none;

    if (addr >= MAX_TAGGED_RAM) {
        return &beyond;
    }
    if (!tag_page_slot(addr)) {
        size_t index = addr / TAG_PAGE_SIZE / TAG_PAGES_PER_TABLE;
        TagPage **table = g_new(TagPage *, TAG_PAGES_PER_TABLE);

        for (unsigned i = 0; i < TAG_PAGES_PER_TABLE; i++) {
            table[i] = &tag_page_none;
        }
        if (qatomic_cmpxchg(&tag_tables[index], NULL, table)) {
            g_free(table);
        }
    }
    return tag_page_slot(addr);
}

static void tag_page_write(TagPage *page, unsigned i, TaggedWord word)
{
    TagSummary summary = word.tag ? summarise(word) : (TagSummary){ 0 };

    page->copy[i] = (TagCopy){ word.lo, word.hi, summary.base, summary.last };
    qatomic_set(&page->tag[i], summary.status);
}

/* Start to watch the page. Returns it locked, or NULL if another thread won. */
static TagPage *watch_page(TaggedAddr at)
{
    /* Not memalign(), which in glibc cannot reuse what it has freed. */
    TagPage *page = g_new(TagPage, 1);
    CPUState *cpu;

    if (at.ram >= MAX_TAGGED_RAM) {
        error_report("capability tags cover only the first 1 TiB of RAM");
        exit(EXIT_FAILURE);
    }
    memset(page, 0, offsetof(TagPage, copy));
    page->watched = true;
    qemu_spin_init(&page->lock);
    seqlock_init(&page->seq);

    /* No tag can be set before the lock is dropped, when every TLB knows. */
    qemu_spin_lock(&page->lock);
    if (qatomic_cmpxchg(ram_tags_slot(at.ram), &tag_page_none, page) !=
        &tag_page_none) {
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
        TagPage *page = tag_page_of(at.ram);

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
    retire = !page->retired && buffer_is_zero(page->tag, TAGS_PER_PAGE);
    if (retire) {
        page->retired = true;
        seqlock_write_begin(&page->seq);
        qatomic_set(tag_page_slot(addr), &tag_page_none);
    }
    qemu_spin_unlock(&page->lock);
    if (retire) {
        g_free_rcu(page, rcu);
    }
}

bool ram_tags_watched(ram_addr_t addr)
{
    return tag_page_of(addr);
}

static void clear_in_page(TagPage *page, ram_addr_t addr, ram_addr_t length)
{
    unsigned writes = qatomic_read(&page->writes);

    for (unsigned i = tag_granule_of(addr);
         i <= tag_granule_of(addr + length - 1); i++, writes++) {
        tag_page_clear(page, i);
    }
    /* Another thread could retire the page under a CPU that takes no lock. */
    if ((writes >= TAG_WRITES_PER_REVIEW || length == TAG_PAGE_SIZE) &&
        (current_cpu || !runstate_is_running())) {
        qatomic_set(&page->writes, 0);
        retire_if_empty(page, addr);
    } else {
        qatomic_set(&page->writes, MIN(writes, TAG_WRITES_PER_REVIEW));
    }
}

void ram_tags_clear(ram_addr_t addr, ram_addr_t length)
{
    while (length) {
        ram_addr_t part = MIN(length, TAG_PAGE_SIZE - addr % TAG_PAGE_SIZE);
        TagPage *page = tag_page_of(addr);

        if (page) {
            clear_in_page(page, addr, part);
        }
        addr += part;
        length -= part;
    }
}

/* Fails if a data write, which takes no lock, got in first. */
static bool exchange_data(void *host, TaggedWord old, TaggedWord new)
{
    Int128 expected = tagged_word_bits(old);

    QEMU_BUILD_BUG_ON(!HAVE_CMPXCHG128);
    return int128_eq(atomic16_cmpxchg(host, expected, tagged_word_bits(new)),
                     expected);
}

TaggedWord ram_tags_load(TaggedAddr at)
{
    TaggedWord word;

    while (!ram_tags_try_load(at, &word)) {
        cpu_relax();
    }
    return word;
}

void ram_tags_store(TaggedAddr at, TaggedWord word)
{
    TagPage *page;

    if (ram_tags_try_store(at, word)) {
        return;
    }
    page = lock_page(at);
    seqlock_write_begin(&page->seq);
    tagged_word_write(at.host, word, true);
    tag_page_write(page, tag_granule_of(at.ram), word);
    seqlock_write_end(&page->seq);
    qemu_spin_unlock(&page->lock);
}

bool ram_tags_replace(TaggedAddr at, unsigned count, const TaggedWord *old,
                      const TaggedWord *new)
{
    TagPage *page = lock_page(at);
    unsigned first = tag_granule_of(at.ram);
    bool same = true;

    assert(first + count <= TAGS_PER_PAGE);
    for (unsigned i = 0; i < count; i++) {
        void *host = at.host + i * RAM_TAG_GRANULE;

        same &= tagged_word_equal(tag_page_read(page, first + i, host), old[i]);
    }
    seqlock_write_begin(&page->seq);
    same = same && exchange_data(at.host, old[0], new[0]);
    for (unsigned i = 0; same && i < count; i++) {
        if (i > 0) {
            tagged_word_write(at.host + i * RAM_TAG_GRANULE, new[i], true);
        }
        tag_page_write(page, first + i, new[i]);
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
                TaggedWord word = tagged_word_read(at.host);

                word.tag = true;
                ram_tags_store(at, word);
            }
        }
    }
    return qemu_file_get_error(f);
}

void ram_tags_enable(SummariseFn *fn)
{
    static const SaveVMHandlers handlers = {
        .describes_ram = true,
        .save_state = save_tags,
        .load_state = load_tags,
    };

    if (!summarise) {
        register_savevm_live("ram-tags", 0, 1, &handlers, NULL);
        summarise = fn;
    }
}
