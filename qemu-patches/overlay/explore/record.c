/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Records a driver. Its stores to RAM pass unseen, so each store to a register
 * is preceded by the lines of memory that have changed since the last.
 */
#include "qemu/osdep.h"
#include "qemu/iov.h"
#include "exec/address-spaces.h"
#include "exec/memory.h"
#include "qapi/qapi-commands-explore.h"
#include "internal.h"

#define LINE        16
#define LONGEST_RUN 16384

typedef struct Shadow {
    hwaddr start;
    size_t size;
    uint8_t data[];
} Shadow;

bool recording_driver;
static GPtrArray *shadows;
static DriverActionList *actions, **tail = &actions;
static uint32_t room;

static void add(DriverActionKind kind, hwaddr address, const void *data,
                const void *before, size_t size)
{
    DriverAction action = { kind, address };

    if (recording_driver) {
        action.data = g_base64_encode(data, size);
        action.before = before ? g_base64_encode(before, size) : NULL;
        QAPI_LIST_APPEND(tail, g_memdup2(&action, sizeof(action)));
        recording_driver = --room;
    }
}

static void read_memory(const Shadow *shadow, void *data)
{
    address_space_read(&address_space_memory, shadow->start,
                       MEMTXATTRS_UNSPECIFIED, data, shadow->size);
}

static void add_changes(void *opaque, void *unused)
{
    Shadow *shadow = opaque;
    g_autofree uint8_t *now = g_malloc(shadow->size);

    read_memory(shadow, now);
    for (size_t start = 0, end; start < shadow->size; start = end + LINE) {
        end = start;
        while (end < shadow->size &&
               memcmp(now + end, shadow->data + end, LINE)) {
            end += LINE;
        }
        if (end > start) {
            add(DRIVER_ACTION_KIND_MEMORY, shadow->start + start, now + start,
                shadow->data + start, MIN(end - start, LONGEST_RUN));
        }
    }
    memcpy(shadow->data, now, shadow->size);
}

void record_store(hwaddr paddr, unsigned size, uint64_t value)
{
    value = cpu_to_le64(value);
    g_ptr_array_foreach(shadows, add_changes, NULL);
    add(DRIVER_ACTION_KIND_STORE, paddr, &value, NULL, size);
}

void record_kernel_store(void)
{
    for (unsigned i = 0; i < shadows->len; i++) {
        Shadow *shadow = g_ptr_array_index(shadows, i);

        read_memory(shadow, shadow->data);
    }
}

void record_frame(const struct iovec *iov, int count)
{
    size_t size = iov_size(iov, count);
    g_autofree void *frame = g_malloc(size);

    iov_to_buf(iov, count, 0, frame, size);
    add(DRIVER_ACTION_KIND_FRAME, 0, frame, NULL, size);
}

DriverActionList *qmp_driver_record_stop(Error **errp)
{
    recording_driver = false;
    g_clear_pointer(&shadows, g_ptr_array_unref);
    tail = &actions;
    return g_steal_pointer(&actions);
}

void qmp_driver_record_start(PhysicalRangeList *memory, uint32_t limit,
                             Error **errp)
{
    qapi_free_DriverActionList(qmp_driver_record_stop(errp));
    shadows = g_ptr_array_new_with_free_func(g_free);
    for (; memory; memory = memory->next) {
        size_t size = ROUND_UP(memory->value->size, LINE);
        Shadow *shadow = g_malloc(sizeof(*shadow) + size);

        *shadow = (Shadow){ memory->value->start, size };
        read_memory(shadow, shadow->data);
        g_ptr_array_add(shadows, shadow);
    }
    room = limit;
    recording_driver = limit;
}
