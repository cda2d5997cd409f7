/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The RAM of a checkpoint. Migration's dirty bitmap says what to put back: a
 * tag changes only with a write to its page, so it covers the tags too.
 */
#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "exec/exec-all.h"
#include "exec/ram_addr.h"
#include "migration/checkpoint.h"
#include "system/ram-tags-page.h"

/* The bitmap is searched by so many bytes at a time, then page by page. */
#define STRIDE (256 * TAG_PAGE_SIZE)

typedef struct SavedTags {
    DECLARE_BITMAP(valid, TAGS_PER_PAGE);
} SavedTags;

/* Both arrays start as zeros, so the host backs only the parts that are not. */
typedef struct SavedBlock {
    RAMBlock *block;
    ram_addr_t length;
    uint8_t *data;
    SavedTags *tags;
} SavedBlock;

struct RamCheckpoint {
    uint32_t version;
    GArray *blocks;
};

static TaggedAddr block_addr(RAMBlock *block, ram_addr_t offset)
{
    return (TaggedAddr){ block->host + offset, block->offset + offset };
}

static void save_page(SavedBlock *saved, ram_addr_t offset)
{
    TaggedAddr at = block_addr(saved->block, offset);

    if (!buffer_is_zero(at.host, TAG_PAGE_SIZE)) {
        memcpy(saved->data + offset, at.host, TAG_PAGE_SIZE);
    }
    for (unsigned i = 0; i < TAGS_PER_PAGE && ram_tags_watched(at.ram); i++) {
        ram_addr_t granule = offset + i * RAM_TAG_GRANULE;

        if (ram_tags_load(block_addr(saved->block, granule)).tag) {
            set_bit(i, saved->tags[offset / TAG_PAGE_SIZE].valid);
        }
    }
}

static void restore_data(SavedBlock *saved, ram_addr_t offset)
{
    TaggedAddr at = block_addr(saved->block, offset);

    if (memcmp(at.host, saved->data + offset, TAG_PAGE_SIZE)) {
        tb_invalidate_phys_range(at.ram, at.ram + TAG_PAGE_SIZE - 1);
        memcpy(at.host, saved->data + offset, TAG_PAGE_SIZE);
        cpu_physical_memory_set_dirty_range(at.ram, TAG_PAGE_SIZE,
                                            1 << DIRTY_MEMORY_VGA);
    }
}

static void restore_tags(SavedBlock *saved, ram_addr_t offset)
{
    const unsigned long *valid = saved->tags[offset / TAG_PAGE_SIZE].valid;

    ram_tags_clear(saved->block->offset + offset, TAG_PAGE_SIZE);
    for (unsigned long i = find_first_bit(valid, TAGS_PER_PAGE);
         i < TAGS_PER_PAGE; i = find_next_bit(valid, TAGS_PER_PAGE, i + 1)) {
        TaggedAddr at = block_addr(saved->block, offset + i * RAM_TAG_GRANULE);
        TaggedWord word = tagged_word_read(at.host);

        word.tag = true;
        ram_tags_store(at, word);
    }
}

static bool is_dirty(SavedBlock *saved, ram_addr_t offset, ram_addr_t length)
{
    return cpu_physical_memory_get_dirty(saved->block->offset + offset, length,
                                         DIRTY_MEMORY_MIGRATION);
}

/* This also has each CPU report its next store to every page of the block. */
static void forget_writes(SavedBlock *saved)
{
    g_free(cpu_physical_memory_snapshot_and_clear_dirty(
        saved->block->mr, 0, saved->length, DIRTY_MEMORY_MIGRATION));
}

static uint64_t restore_block(SavedBlock *saved)
{
    uint64_t pages = 0;

    for (ram_addr_t start = 0; start < saved->length; start += STRIDE) {
        ram_addr_t end = MIN(start + STRIDE, saved->length);

        if (!is_dirty(saved, start, end - start)) {
            continue;
        }
        for (ram_addr_t offset = start; offset < end; offset += TAG_PAGE_SIZE) {
            if (is_dirty(saved, offset, TAG_PAGE_SIZE)) {
                restore_data(saved, offset);
                restore_tags(saved, offset);
                pages++;
            }
        }
    }
    if (pages) {
        forget_writes(saved);
    }
    return pages;
}

static void free_block(void *element)
{
    SavedBlock *saved = element;

    g_free(saved->data);
    g_free(saved->tags);
}

RamCheckpoint *ram_checkpoint_new(Error **errp)
{
    RamCheckpoint *ram;
    RAMBlock *block;

    if (!memory_global_dirty_log_start(GLOBAL_DIRTY_CHECKPOINT, errp)) {
        return NULL;
    }
    ram = g_new(RamCheckpoint, 1);
    ram->version = ram_list.version;
    ram->blocks = g_array_new(false, false, sizeof(SavedBlock));
    g_array_set_clear_func(ram->blocks, free_block);

    RCU_READ_LOCK_GUARD();
    RAMBLOCK_FOREACH(block) {
        SavedBlock saved = { block, block->used_length };

        if (!qemu_ram_is_migratable(block)) {
            continue;
        }
        saved.data = g_malloc0(saved.length);
        saved.tags = g_new0(SavedTags, saved.length / TAG_PAGE_SIZE);
        for (ram_addr_t at = 0; at < saved.length; at += TAG_PAGE_SIZE) {
            save_page(&saved, at);
        }
        forget_writes(&saved);
        g_array_append_val(ram->blocks, saved);
    }
    return ram;
}

/* The log stays on, for the checkpoint that takes this one's place. */
void ram_checkpoint_free(RamCheckpoint *ram)
{
    if (ram) {
        g_array_unref(ram->blocks);
        g_free(ram);
    }
}

bool ram_checkpoint_fits(const RamCheckpoint *ram)
{
    bool fits = ram->version == ram_list.version;

    for (guint i = 0; fits && i < ram->blocks->len; i++) {
        SavedBlock *saved = &g_array_index(ram->blocks, SavedBlock, i);

        fits = saved->length == saved->block->used_length;
    }
    return fits;
}

uint64_t ram_checkpoint_restore(RamCheckpoint *ram)
{
    uint64_t pages = 0;

    RCU_READ_LOCK_GUARD();
    for (guint i = 0; i < ram->blocks->len; i++) {
        pages += restore_block(&g_array_index(ram->blocks, SavedBlock, i));
    }
    return pages;
}
