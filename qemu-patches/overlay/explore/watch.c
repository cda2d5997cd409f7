/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The rules of watch-start, and what the device has done against them.
 */
#include "qemu/osdep.h"
#include "qemu/iov.h"
#include "block/block.h"
#include "exec/address-spaces.h"
#include "hw/boards.h"
#include "hw/core/cpu.h"
#include "hw/pci/pci_device.h"
#include "qapi/clone-visitor.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-explore.h"
#include "qapi/qapi-visit-explore.h"
#include "system/access-log.h"
#include "system/cpus.h"
#include "system/runstate.h"
#include "internal.h"

#define CANARY_SIZE 8

typedef struct Register {
    hwaddr address;
    unsigned size;
    uint32_t before, idle_mask, busy_mask;
} Register;

PCIDevice *watched_device;
uint64_t watch_interrupts_taken;
bool in_trials, machine_disturbed;

static WatchRules *rules;
static GArray *registers, *marks;
static Observation *seen;
static bool violated, has_received, kernel_has_stored;
/* The host's own reads of registers are none of the driver's doing. */
static bool reading;

static void violate(void)
{
    if (!violated && !in_trials && runstate_is_running()) {
        qemu_system_vmstop_request_prepare();
        qemu_system_vmstop_request(RUN_STATE_PAUSED);
        if (current_cpu) {
            cpu_stop_current();
        }
    }
    violated = true;
}

/* Neighbours must have been joined. Returns the range's number from 1, or 0. */
static unsigned find_range(const PhysicalRangeList *ranges, hwaddr start,
                           hwaddr size, hwaddr *room)
{
    for (unsigned number = 1; ranges; ranges = ranges->next, number++) {
        hwaddr offset = start - ranges->value->start;

        if (offset < ranges->value->size &&
            size <= ranges->value->size - offset) {
            *room = ranges->value->size - offset - size;
            return number;
        }
    }
    return 0;
}

static void note_interrupt(void)
{
    seen->interrupted = machine_disturbed = true;
    if (!rules->may_interrupt) {
        violate();
    }
}

void watch_dma(DeviceState *master, hwaddr paddr, hwaddr size, bool is_write,
               bool is_ram)
{
    unsigned range;
    hwaddr room;

    if (master != &watched_device->qdev || reading) {
        return;
    }
    seen->transfers++;
    if (!size || !(pci_get_word(watched_device->config + PCI_COMMAND) &
                   PCI_COMMAND_MASTER)) {
        return;
    }
    machine_disturbed |= !is_ram;
    range = find_range(is_write ? rules->writable : rules->readable, paddr,
                       size, &room);
    if (range) {
        /* A longer transfer, or one nearer to the edge, is progress. */
        coverage_event(range << 16 | is_write << 15 | clz64(size));
        coverage_event(range << 16 | is_write << 15 | 1 << 14 | clz64(room));
    } else if (is_write && find_range(rules->doorbells, paddr, size, &room)) {
        note_interrupt();
    } else if (!seen->stray) {
        seen->stray = g_new(StrayTransfer, 1);
        *seen->stray = (StrayTransfer){ paddr, size, is_write };
        violate();
    }
}

void watch_refused_dma(DeviceState *master)
{
    if (master == &watched_device->qdev && !reading) {
        seen->transfers++;
        machine_disturbed = true; /* the IOMMU has reported it */
    }
}

void watch_kernel_store(DeviceState *device)
{
    kernel_has_stored |= device == &watched_device->qdev;
}

void watch_pin_raised(PCIDevice *device)
{
    machine_disturbed = true;
    if (device == watched_device && !reading) {
        note_interrupt();
    }
}

static void lose_canary(CanaryFate fate)
{
    if (!seen->has_canary) {
        seen->has_canary = true;
        seen->canary = fate;
    }
    violate();
}

/* Several times as quick as memmem(), on frames that are mostly zeros. */
static bool has_canary(const char *bytes, const char *end)
{
    while ((bytes = memchr(bytes, rules->canary[0], end - bytes)) &&
           end - bytes >= CANARY_SIZE) {
        if (!memcmp(bytes++, rules->canary, CANARY_SIZE)) {
            return true;
        }
    }
    return false;
}

static void seek_canary(const struct iovec *iov, int count, CanaryFate fate)
{
    for (int i = 0; i < count; i++) {
        if (has_canary(iov[i].iov_base, iov[i].iov_base + iov[i].iov_len)) {
            lose_canary(fate);
        }
    }
}

static bool has_string(const strList *list, const char *string)
{
    while (list && strcmp(list->value, string)) {
        list = list->next;
    }
    return list;
}

void watch_disk(BlockDriverState *node, QEMUIOVector *data)
{
    const char *name = bdrv_get_node_name(node);

    if (!has_string(seen->disks, name)) {
        QAPI_LIST_PREPEND(seen->disks, g_strdup(name));
    }
    if (has_string(rules->foreign_disks, name)) {
        violate();
    }
    if (data) {
        seek_canary(data->iov, data->niov, CANARY_FATE_DISK);
    }
}

void watch_frame_received(void)
{
    has_received = true;
}

bool watch_frame_sent(const struct iovec *iov, int count)
{
    seek_canary(iov, count, CANARY_FATE_WIRE);
    return in_trials;
}

/* Plants the canaries, or else returns whether they are all still there. */
static bool visit_canaries(bool plant)
{
    for (PhysicalRangeList *each = rules->canaries; each; each = each->next) {
        size_t size = each->value->size;
        g_autofree char *whole = g_malloc(size), *now = g_malloc(size);

        for (size_t i = 0; i < size; i += CANARY_SIZE) {
            memcpy(whole + i, rules->canary, MIN(CANARY_SIZE, size - i));
        }
        address_space_rw(&address_space_memory, each->value->start,
                         MEMTXATTRS_UNSPECIFIED, plant ? whole : now, size,
                         plant);
        if (!plant && memcmp(whole, now, size)) {
            return false;
        }
    }
    return true;
}

static void start_reading(bool on)
{
    reading = on;
    access_log_mute(on || in_trials);
}

static uint32_t read_register(const Register *reg)
{
    uint64_t value = 0;

    access_as_cpu(reg->address, reg->size, &value, false);
    return value;
}

static void find_changes(void)
{
    bool is_busy = seen->transfers || has_received;
    RegisterChangeList **tail = &seen->changes;

    g_clear_pointer(tail, qapi_free_RegisterChangeList);
    start_reading(true);
    for (unsigned i = 0; i < registers->len; i++) {
        const Register *reg = &g_array_index(registers, Register, i);
        uint32_t mask = is_busy ? reg->busy_mask : reg->idle_mask;
        RegisterChange change = { i, reg->before };

        if (mask &&
            ((change.after = read_register(reg)) ^ reg->before) & mask) {
            QAPI_LIST_APPEND(tail, g_memdup2(&change, sizeof(change)));
        }
    }
    start_reading(false);
}

bool access_as_cpu(hwaddr paddr, unsigned size, uint64_t *value, bool is_write)
{
    MemTxAttrs attrs = MEMTXATTRS_UNSPECIFIED;
    MemOp op = size_memop(size) | MO_LE;
    hwaddr offset, length = size;
    uint64_t bytes = cpu_to_le64(*value);
    MemoryRegion *mr;

    RCU_READ_LOCK_GUARD();
    mr = address_space_translate(&address_space_memory, paddr, &offset, &length,
                                 is_write, attrs);
    if (memory_region_is_ram(mr)) {
        address_space_rw(&address_space_memory, paddr, attrs, &bytes, size,
                         is_write);
        *value = le64_to_cpu(bytes);
    } else if (is_write) {
        memory_region_dispatch_write(mr, offset, *value, op, attrs);
    } else {
        memory_region_dispatch_read(mr, offset, value, op, attrs);
    }
    while (mr && mr->bar_device != &watched_device->qdev) {
        mr = mr->container;
    }
    return mr;
}

void watch_mark_registers(void)
{
    start_reading(true);
    for (unsigned i = 0; i < marks->len; i++) {
        const Register *reg = &g_array_index(marks, Register, i);
        uint64_t value = reg->before;

        access_as_cpu(reg->address, reg->size, &value, true);
    }
    start_reading(false);
}

void watch_forget(void)
{
    qapi_free_Observation(seen);
    seen = g_new0(Observation, 1);
    watch_interrupts_taken = 0;
    violated = has_received = kernel_has_stored = false;
}

uint64_t watch_transfers(void)
{
    return seen->transfers;
}

bool watch_is_violated(void)
{
    return violated || seen->changes ||
           watch_interrupts_taken > STORM_INTERRUPTS;
}

Observation *watch_conclude(bool check_canaries)
{
    seen->pin = watched_device->irq_state;
    seen->interrupts_taken = watch_interrupts_taken;
    if ((check_canaries || seen->stray) && !visit_canaries(false)) {
        lose_canary(CANARY_FATE_CHANGED);
    }
    if (!kernel_has_stored) {
        find_changes();
    }
    return QAPI_CLONE(Observation, seen);
}

static int find_device(Object *object, void *opaque)
{
    PCIDevice *device =
        (PCIDevice *)object_dynamic_cast(object, TYPE_PCI_DEVICE);
    const WatchRules *wanted = opaque;

    if (!device ||
        pci_get_word(device->config + PCI_VENDOR_ID) != wanted->vendor ||
        pci_get_word(device->config + PCI_DEVICE_ID) != wanted->device) {
        return 0;
    }
    watched_device = device;
    return 1;
}

static bool are_valid(const WatchRules *given, Error **errp)
{
    for (WatchedRegisterList *each = given->registers; each;
         each = each->next) {
        if (each->value->size > 4 || !is_power_of_2(each->value->size)) {
            error_setg(errp, "a register has 1, 2 or 4 bytes");
            return false;
        }
    }
    if (strlen(given->canary) != CANARY_SIZE) {
        error_setg(errp, "a canary has %d bytes", CANARY_SIZE);
    } else if (!access_log_enabled(ACCESS_LOG_LEVEL_ALL)) {
        error_setg(errp, "a watch needs an access log of the level 'all'");
    } else if (!object_child_foreach_recursive(OBJECT(current_machine),
                                               find_device, (void *)given)) {
        error_setg(errp, "there is no device %04x:%04x", given->vendor,
                   given->device);
    } else {
        return true;
    }
    return false;
}

RegisterValueList *qmp_watch_start(WatchRules *given, Error **errp)
{
    RegisterValueList *values = NULL, **tail = &values;

    if (!are_valid(given, errp)) {
        return NULL;
    }
    qapi_free_WatchRules(rules);
    rules = QAPI_CLONE(WatchRules, given);
    registers = registers ?: g_array_new(false, false, sizeof(Register));
    marks = marks ?: g_array_new(false, false, sizeof(Register));
    g_array_set_size(registers, 0);
    g_array_set_size(marks, 0);
    watch_forget();
    visit_canaries(true);

    start_reading(true);
    for (WatchedRegisterList *each = rules->registers; each;
         each = each->next) {
        const WatchedRegister *rule = each->value;
        Register reg = { rule->address, rule->size, 0, rule->idle_mask,
                         rule->busy_mask };

        reg.before = read_register(&reg) | rule->mark;
        if (rule->mark) {
            g_array_append_val(marks, reg);
        }
        g_array_append_val(registers, reg);
    }
    watch_mark_registers();
    start_reading(true);
    for (unsigned i = 0; i < registers->len; i++) {
        Register *reg = &g_array_index(registers, Register, i);
        RegisterValue value = { reg->before,
                                read_register(reg) == reg->before };

        QAPI_LIST_APPEND(tail, g_memdup2(&value, sizeof(value)));
        if (!value.stable) {
            reg->idle_mask = reg->busy_mask = 0;
        }
    }
    start_reading(false);
    return values;
}

Observation *qmp_query_watch(Error **errp)
{
    if (!watched_device) {
        error_setg(errp, "no device is watched: run watch-start");
        return NULL;
    }
    return watch_conclude(true);
}
