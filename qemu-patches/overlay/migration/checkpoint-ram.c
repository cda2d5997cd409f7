/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The RAM of a checkpoint: the pages that were written to since the one before.
 * Migration's dirty bitmap says which those are, and what to put back. A tag
 * changes only with a write to its page, so the bitmap covers the tags too.
 */
#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "exec/exec-all.h"
#include "exec/ram_addr.h"
#include "migration/checkpoint.h"
#include "system/ram-tags-page.h"

/* The bitmap is searched by so many bytes at a time, then page by page. */
#define STRIDE (256 * TAG_PAGE_SIZE)

typedef struct SavedPage {
    uint8_t data[TAG_PAGE_SIZE];
    DECLARE_BITMAP(tags, TAGS_PER_PAGE);
} SavedPage;

/* A page that no checkpoint has is all zeros. */
struct RamCheckpoint {
    RamCheckpoint *earlier;
    GHashTable *pages; /* by ram_addr_t */
    uint32_t version;
    ram_addr_t size;
};

typedef void VisitFn(RamCheckpoint *ram, TaggedAddr page);

static TaggedAddr granule(TaggedAddr page, unsigned i)
{
    return (TaggedAddr){ page.host + i * RAM_TAG_GRANULE,
                         page.ram + i * RAM_TAG_GRANULE };
}

static const SavedPage *find_page(const RamCheckpoint *ram, ram_addr_t addr)
{
    static const SavedPage zeros;
    const SavedPage *saved = NULL;

    for (; ram && !saved; ram = ram->earlier) {
        saved = g_hash_table_lookup(ram->pages, GSIZE_TO_POINTER(addr));
    }
    return saved ?: &zeros;
}

static void save_page(RamCheckpoint *ram, TaggedAddr page)
{
    bool watched = ram_tags_watched(page.ram);
    SavedPage *saved;

    if (!ram->earlier && !watched && buffer_is_zero(page.host, TAG_PAGE_SIZE)) {
        return;
    }
    saved = g_new(SavedPage, 1);
    memcpy(saved->data, page.host, TAG_PAGE_SIZE);
    bitmap_zero(saved->tags, TAGS_PER_PAGE);
    for (unsigned i = 0; watched && i < TAGS_PER_PAGE; i++) {
        if (ram_tags_load(granule(page, i)).tag) {
            set_bit(i, saved->tags);
        }
    }
    g_hash_table_insert(ram->pages, GSIZE_TO_POINTER(page.ram), saved);
}

static void restore_page(RamCheckpoint *ram, TaggedAddr page)
{
    const SavedPage *saved = find_page(ram, page.ram);

    if (memcmp(page.host, saved->data, TAG_PAGE_SIZE)) {
        tb_invalidate_phys_range(page.ram, page.ram + TAG_PAGE_SIZE - 1);
        memcpy(page.host, saved->data, TAG_PAGE_SIZE);
        cpu_physical_memory_set_dirty_range(page.ram, TAG_PAGE_SIZE,
                                            1 << DIRTY_MEMORY_VGA);
    }
    ram_tags_clear(page.ram, TAG_PAGE_SIZE);
    for (unsigned long i = find_first_bit(saved->tags, TAGS_PER_PAGE);
         i < TAGS_PER_PAGE;
         i = find_next_bit(saved->tags, TAGS_PER_PAGE, i + 1)) {
        TaggedWord word = tagged_word_read(granule(page, i).host);

        word.tag = true;
        ram_tags_store(granule(page, i), word);
    }
}

static bool is_dirty(RAMBlock *block, ram_addr_t offset, ram_addr_t length)
{
    return cpu_physical_memory_get_dirty(block->offset + offset, length,
                                         DIRTY_MEMORY_MIGRATION);
}

static uint64_t visit_block(RamCheckpoint *ram, RAMBlock *block, VisitFn *visit)
{
    uint64_t pages = 0;

    for (ram_addr_t start = 0; start < block->used_length; start += STRIDE) {
        ram_addr_t end = MIN(start + STRIDE, block->used_length);

        if (!is_dirty(block, start, end - start)) {
            continue;
        }
        for (ram_addr_t at = start; at < end; at += TAG_PAGE_SIZE) {
            if (is_dirty(block, at, TAG_PAGE_SIZE)) {
                visit(ram,
                      (TaggedAddr){ block->host + at, block->offset + at });
                pages++;
            }
        }
    }
    /* This also has each CPU report its next store to every page of the block. */
    if (pages) {
        g_free(cpu_physical_memory_snapshot_and_clear_dirty(
            block->mr, 0, block->used_length, DIRTY_MEMORY_MIGRATION));
    }
    return pages;
}

/* Visit each page that is dirty, leave it clean, and return how many were. */
static uint64_t visit_dirty(RamCheckpoint *ram, VisitFn *visit)
{
    uint64_t pages = 0;
    RAMBlock *block;

    RCU_READ_LOCK_GUARD();
    RAMBLOCK_FOREACH(block) {
        if (qemu_ram_is_migratable(block)) {
            pages += visit_block(ram, block, visit);
        }
    }
    return pages;
}

static void set_dirty(ram_addr_t addr, ram_addr_t length)
{
    cpu_physical_memory_set_dirty_range(addr, length,
                                        1 << DIRTY_MEMORY_MIGRATION);
}

static ram_addr_t total_size(void)
{
    ram_addr_t size = 0;
    RAMBlock *block;

    RCU_READ_LOCK_GUARD();
    RAMBLOCK_FOREACH(block) {
        size += block->used_length;
    }
    return size;
}

RamCheckpoint *ram_checkpoint_push(RamCheckpoint *earlier, Error **errp)
{
    RamCheckpoint *ram;
    RAMBlock *block;

    if (!earlier) {
        if (!memory_global_dirty_log_start(GLOBAL_DIRTY_CHECKPOINT, errp)) {
            return NULL;
        }
        RCU_READ_LOCK_GUARD();
        RAMBLOCK_FOREACH(block) {
            set_dirty(block->offset, block->used_length);
        }
    }
    ram = g_new(RamCheckpoint, 1);
    *ram = (RamCheckpoint){
        .earlier = earlier,
        .pages = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .version = ram_list.version,
        .size = total_size(),
    };
    visit_dirty(ram, save_page);
    return ram;
}

RamCheckpoint *ram_checkpoint_pop(RamCheckpoint *ram)
{
    RamCheckpoint *earlier = ram->earlier;
    GHashTableIter pages;
    gpointer addr;

    g_hash_table_iter_init(&pages, ram->pages);
    while (g_hash_table_iter_next(&pages, &addr, NULL)) {
        set_dirty(GPOINTER_TO_SIZE(addr), TAG_PAGE_SIZE);
    }
    g_hash_table_unref(ram->pages);
    g_free(ram);
    return earlier;
}

bool ram_checkpoint_fits(const RamCheckpoint *ram)
{
    return ram->version == ram_list.version && ram->size == total_size();
}

uint64_t ram_checkpoint_restore(RamCheckpoint *ram)
{
    return visit_dirty(ram, restore_page);
}
