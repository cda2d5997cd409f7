/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A model may have state that neither its reset nor its VMStateDescription
 * covers, which a rewind would carry into the next run: vmxnet3's address, for
 * one. So its memory is compared. That is the structure of each PCI device,
 * and for a model of -device-model its static variables too.
 */
#include "qemu/osdep.h"
#include <link.h>
#include "qemu/iov.h"
#include "hw/pci/pci_device.h"
#include "migration/checkpoint.h"

/* Finds the pieces of a model's memory. */
typedef struct Search {
    GArray *pieces; /* of struct iovec */
    const void *address;
} Search;

static bool holds(const struct dl_phdr_info *file, const void *address)
{
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - file->dlpi_addr - segment->p_vaddr <
                segment->p_memsz) {
            return true;
        }
    }
    return false;
}

static int add_variables(struct dl_phdr_info *file, size_t size, void *opaque)
{
    Search *search = opaque;

    if (holds(file, holds) || !holds(file, search->address)) {
        return 0;
    }
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W)) {
            struct iovec piece = { (void *)file->dlpi_addr + segment->p_vaddr,
                                   ROUND_UP(segment->p_memsz, 8) };

            g_array_append_val(search->pieces, piece);
        }
    }
    return 1;
}

/*
 * Regions that are mapped again may be linked in another order, and one that
 * is not mapped remembers where it was.
 */
static int blank_place(Object *child, void *opaque)
{
    GByteArray *memory = opaque;
    size_t at = (uintptr_t)child - (uintptr_t)child->parent - sizeof(PCIDevice);

    if (at < memory->len && object_dynamic_cast(child, TYPE_MEMORY_REGION)) {
        MemoryRegion *copy = (void *)memory->data + at;

        memset(&copy->subregions_link, 0, sizeof(copy->subregions_link));
        if (!copy->container) {
            copy->addr = copy->priority = 0;
        }
    }
    return 0;
}

/*
 * No guest can see what is left in these: the admin queues of a controller that
 * is disabled, a thread's lock, and a flag for legacy drivers.
 */
static const char *const audited[] = {
    "nvme", "edu", "virtio-net-pci", "virtio-blk-pci", "virtio-rng-pci", NULL,
};

static GArray *find_pieces(Object *device)
{
    Search search = { g_array_new(false, false, sizeof(struct iovec)),
                      DEVICE_GET_CLASS(device)->vmsd ?:
                          (void *)PCI_DEVICE_GET_CLASS(device)->realize };
    struct iovec own = { (void *)device + sizeof(PCIDevice),
                         object_get_instance_size(device) - sizeof(PCIDevice) };

    g_array_append_val(search.pieces, own);
    dl_iterate_phdr(add_variables, &search);
    return search.pieces;
}

static GBytes *copy_model(Object *device)
{
    g_autoptr(GArray) pieces = find_pieces(device);
    GByteArray *memory = g_byte_array_new();

    for (unsigned i = 0; i < pieces->len; i++) {
        struct iovec piece = g_array_index(pieces, struct iovec, i);

        g_byte_array_append(memory, piece.iov_base, piece.iov_len);
    }
    object_child_foreach(device, blank_place, memory);
    return g_byte_array_free_to_bytes(memory);
}

static int add_device(Object *object, void *memories)
{
    if (object_dynamic_cast(object, TYPE_PCI_DEVICE) &&
        !g_strv_contains(audited, object_get_typename(object))) {
        g_hash_table_insert(memories, object, copy_model(object));
    }
    return 0;
}

GHashTable *checkpoint_copy_models(void)
{
    GHashTable *memories =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);

    object_child_foreach(machine_get_container("peripheral"), add_device,
                         memories);
    object_child_foreach(machine_get_container("peripheral-anon"), add_device,
                         memories);
    return memories;
}

/* A load makes some objects anew, so what points to one may well differ. */
static bool is_pointer(uint64_t word)
{
    return word >> 40 && !(word >> 48) && QEMU_IS_ALIGNED(word, 8);
}

static uint64List *differences(GBytes *copy, GBytes *memory)
{
    size_t size;
    const uint64_t *now = g_bytes_get_data(memory, &size);
    const uint64_t *was = copy ? g_bytes_get_data(copy, NULL) : NULL;
    uint64List *offsets = NULL, **tail = &offsets;

    for (size_t i = 0; i < size / 8; i++) {
        if (!was ||
            (now[i] != was[i] && !(is_pointer(now[i]) && is_pointer(was[i])))) {
            QAPI_LIST_APPEND(tail, sizeof(PCIDevice) + i * 8);
        }
    }
    return offsets;
}

ResidueList *checkpoint_find_residue(GHashTable *copies)
{
    g_autoptr(GHashTable) memories = checkpoint_copy_models();
    ResidueList *list = NULL;
    GHashTableIter devices;
    gpointer device, memory;

    g_hash_table_iter_init(&devices, memories);
    while (g_hash_table_iter_next(&devices, &device, &memory)) {
        uint64List *offsets =
            differences(g_hash_table_lookup(copies, device), memory);

        if (offsets) {
            QAPI_LIST_PREPEND(list, g_new(Residue, 1));
            *list->value =
                (Residue){ g_strdup(object_get_typename(device)), offsets };
        }
    }
    return list;
}

static void erase(void *device, void *copy, void *unused)
{
    g_autoptr(GBytes) memory = copy_model(device);
    g_autoptr(GArray) pieces = NULL;
    size_t size;
    const uint64_t *now = g_bytes_get_data(memory, &size);
    const uint64_t *was = g_bytes_get_data(copy, NULL);

    if (g_bytes_equal(memory, copy)) {
        return;
    }
    pieces = find_pieces(device);
    for (size_t i = 0; i < size / 8; i++) {
        if (now[i] != was[i] && !is_pointer(now[i]) && !is_pointer(was[i])) {
            iov_from_buf((struct iovec *)pieces->data, pieces->len, i * 8,
                         &was[i], 8);
        }
    }
}

void checkpoint_erase_residue(GHashTable *copies)
{
    g_hash_table_foreach(copies, erase, NULL);
}
