/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A model of -device-model may have state that neither its reset nor its
 * VMStateDescription covers, which a rewind would carry into the next run. So
 * its memory is compared: each device's structure, and its static variables.
 */
#include "qemu/osdep.h"
#include <link.h>
#include "hw/pci/pci_device.h"
#include "migration/checkpoint.h"

typedef struct Search {
    GByteArray *memory;
    Object *device;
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

static int add_if_its_model(struct dl_phdr_info *file, size_t size,
                            void *opaque)
{
    Search *search = opaque;
    Object *device = search->device;
    size_t common = object_dynamic_cast(device, TYPE_PCI_DEVICE) ?
                        sizeof(PCIDevice) :
                        sizeof(DeviceState);

    if (holds(file, holds) || !holds(file, DEVICE_GET_CLASS(device)->vmsd)) {
        return 0;
    }
    g_byte_array_append(search->memory, (void *)device + common,
                        object_get_instance_size(device) - common);
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W)) {
            g_byte_array_append(search->memory,
                                (void *)file->dlpi_addr + segment->p_vaddr,
                                segment->p_memsz);
        }
    }
    return 1;
}

static int add_device(Object *object, void *memory)
{
    if (object_dynamic_cast(object, TYPE_DEVICE)) {
        dl_iterate_phdr(add_if_its_model, &(Search){ memory, object });
    }
    return 0;
}

GBytes *checkpoint_read_models(void)
{
    GByteArray *memory = g_byte_array_new();

    object_child_foreach_recursive(machine_get_container("peripheral"),
                                   add_device, memory);
    object_child_foreach_recursive(machine_get_container("peripheral-anon"),
                                   add_device, memory);
    return g_byte_array_free_to_bytes(memory);
}
