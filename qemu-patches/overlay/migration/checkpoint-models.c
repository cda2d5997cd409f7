/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A model of -device-model may have state that neither its reset nor its
 * VMStateDescription covers, which a rewind would carry into the next run. So
 * its memory is compared: each device's structure, and its static variables.
 */
#include "qemu/osdep.h"
#include <dlfcn.h>
#include <link.h>
#include "hw/pci/pci_device.h"
#include "migration/checkpoint.h"

typedef struct Search {
    GByteArray *memory;
    void *base;
} Search;

/* Where the executable or shared object that holds @address was loaded. */
static void *base_of(const void *address)
{
    Dl_info info;

    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

static int add_variables(struct dl_phdr_info *object, size_t size, void *opaque)
{
    Search *search = opaque;

    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

        if ((void *)object->dlpi_addr == search->base &&
            segment->p_type == PT_LOAD && (segment->p_flags & PF_W)) {
            g_byte_array_append(search->memory, search->base + segment->p_vaddr,
                                segment->p_memsz);
        }
    }
    return 0;
}

static int add_device(Object *object, void *memory)
{
    size_t common = object_dynamic_cast(object, TYPE_PCI_DEVICE) ?
                        sizeof(PCIDevice) :
                        sizeof(DeviceState);
    Search search = { memory };

    if (object_dynamic_cast(object, TYPE_DEVICE) &&
        DEVICE_GET_CLASS(object)->vmsd) {
        search.base = base_of(DEVICE_GET_CLASS(object)->vmsd);
    }
    if (search.base && search.base != base_of(add_device)) {
        g_byte_array_append(memory, (void *)object + common,
                            object_get_instance_size(object) - common);
        dl_iterate_phdr(add_variables, &search);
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
