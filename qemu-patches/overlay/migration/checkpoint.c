/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Taking a checkpoint, and going back to it. Devices are reset and loaded as
 * for loadvm. RAM is not: see checkpoint-ram.c.
 */
#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "qemu/units.h"
#include "block/block.h"
#include "hw/core/cpu.h"
#include "io/channel-buffer.h"
#include "migration/blocker.h"
#include "migration/checkpoint.h"
#include "migration/global_state.h"
#include "net/net.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-checkpoint.h"
#include "system/counters.h"
#include "system/runstate.h"
#include "qemu-file.h"
#include "savevm.h"

/* The magic and the version, which only the saving side deals with. */
#define STREAM_HEADER_SIZE 8

typedef struct SavedDevices {
    GBytes *stream;
    GHashTable *models;
} SavedDevices;

static RamCheckpoint *saved_ram;
static GQueue saved_devices; /* for each checkpoint, the latest first */
static Error *blocker;
static bool rewinding;

bool checkpoint_is_rewinding(void)
{
    return rewinding;
}

static void do_nothing(CPUState *cpu, run_on_cpu_data unused)
{
}

/* A stopped machine may still have I/O in flight, and work queued on a CPU. */
static void settle(void)
{
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        run_on_cpu(cpu, do_nothing, RUN_ON_CPU_NULL);
    }
    bdrv_drain_all();
}

/* With @path, only the sections of the device there, and of those behind it. */
static GBytes *save_devices(const char *path, Error **errp)
{
    g_autoptr(QIOChannelBuffer) buffer = qio_channel_buffer_new(256 * KiB);
    QEMUFile *f = qemu_file_new_output(QIO_CHANNEL(buffer));
    GBytes *stream = NULL;
    int ret;

    global_state_store();
    ret = qemu_save_device_state_under(f, path) ?: qemu_fflush(f);
    if (ret) {
        error_setg(errp, "a device cannot be saved in its present state");
    } else {
        stream = g_bytes_new(buffer->data + STREAM_HEADER_SIZE,
                             buffer->usage - STREAM_HEADER_SIZE);
    }
    qemu_fclose(f);
    return stream;
}

static int load_devices(GBytes *devices)
{
    g_autoptr(QIOChannelBuffer) buffer = qio_channel_buffer_new(0);
    const void *stream = g_bytes_get_data(devices, &buffer->usage);
    QEMUFile *f = qemu_file_new_input(QIO_CHANNEL(buffer));
    int ret;

    buffer->data = g_memdup2(stream, buffer->usage);
    ret = qemu_load_device_state(f);
    qemu_fclose(f);
    return ret;
}

static void drop_packets(void)
{
    NetClientState *nc;

    QTAILQ_FOREACH(nc, &net_clients, next) {
        qemu_purge_queued_packets(nc);
        net_socket_drop_unsent(nc);
        nc->receive_disabled = 0;
    }
}

static bool has_same_memory(Error **errp)
{
    if (saved_ram && !ram_checkpoint_fits(saved_ram)) {
        error_setg(errp, "the machine has other memory than at the checkpoint");
        return false;
    }
    return true;
}

void qmp_checkpoint_take(Error **errp)
{
    SavedDevices *saved;
    GBytes *devices;
    RamCheckpoint *ram;

    if (runstate_is_running() || runstate_check(RUN_STATE_INMIGRATE)) {
        error_setg(errp, "a checkpoint needs a machine that is stopped");
        return;
    }
    if (qemu_savevm_state_blocked(errp) || !has_same_memory(errp)) {
        return;
    }
    if (!blocker) {
        error_setg(&blocker, "a checkpoint is using the log of dirty pages");
        if (migrate_add_blocker(&blocker, errp)) {
            return;
        }
    }
    settle();
    devices = save_devices("", errp);
    ram = devices ? ram_checkpoint_push(saved_ram, errp) : NULL;
    if (!ram) {
        g_bytes_unref(devices);
        if (!saved_ram) {
            migrate_del_blocker(&blocker);
        }
        return;
    }
    saved = g_new(SavedDevices, 1);
    *saved = (SavedDevices){ devices, checkpoint_copy_models() };
    g_queue_push_head(&saved_devices, saved);
    saved_ram = ram;
}

static void drop_checkpoint(void)
{
    g_autofree SavedDevices *saved = g_queue_pop_head(&saved_devices);

    g_bytes_unref(saved->stream);
    g_hash_table_unref(saved->models);
    saved_ram = ram_checkpoint_pop(saved_ram);
}

static bool can_rewind(unsigned drop, Error **errp)
{
    if (drop >= saved_devices.length) {
        error_setg(errp, "there is no such checkpoint: run checkpoint-take");
    } else if (counters.enabled) {
        error_setg(errp,
                   "the counters hold the clock: run counters-stop first");
    } else {
        return has_same_memory(errp);
    }
    return false;
}

/* A reset may write to RAM, and a device that is loaded may read it. */
static bool restore(DeviceState *only, GBytes *stream, uint64_t *pages)
{
    int ret;

    drop_packets();
    rewinding = true;
    if (only) {
        device_cold_reset(only);
    } else {
        qemu_system_reset(SHUTDOWN_CAUSE_SNAPSHOT_LOAD);
    }
    bdrv_drain_all();
    *pages = ram_checkpoint_restore(saved_ram);
    ret = load_devices(stream);
    rewinding = false;
    return !ret;
}

static bool restore_whole(DeviceState *only, GBytes *stream)
{
    SavedDevices *saved = g_queue_peek_head(&saved_devices);
    uint64_t pages;

    settle();
    if (!restore(only, stream ?: saved->stream, &pages)) {
        return false;
    }
    checkpoint_erase_residue(saved->models);
    return true;
}

bool checkpoint_restore_machine(void)
{
    return restore_whole(NULL, NULL);
}

struct DeviceCheckpoint {
    DeviceState *device;
    GBytes *stream;
};

DeviceCheckpoint *checkpoint_of_device(DeviceState *device)
{
    g_autofree char *path = qdev_get_dev_path(device);
    DeviceCheckpoint part = { device, save_devices(path, &error_abort) };

    return g_memdup2(&part, sizeof(part));
}

bool checkpoint_restore_device(const DeviceCheckpoint *part)
{
    return restore_whole(part->device, part->stream);
}

RewindInfo *qmp_checkpoint_rewind(bool has_drop, uint8_t drop, Error **errp)
{
    int64_t start = get_clock();
    RewindInfo info = {};
    SavedDevices *saved;

    drop = has_drop ? drop : 0;
    if (!can_rewind(drop, errp)) {
        return NULL;
    }
    for (; drop; drop--) {
        drop_checkpoint();
    }
    saved = g_queue_peek_head(&saved_devices);
    vm_stop(RUN_STATE_PAUSED);
    settle();
    if (!restore(NULL, saved->stream, &info.pages)) {
        error_setg(errp, "a device refused its state, and is now damaged");
        return NULL;
    }
    info.residue = checkpoint_find_residue(saved->models);
    if (runstate_check(RUN_STATE_SHUTDOWN)) {
        runstate_set(RUN_STATE_PAUSED);
    }
    info.nanoseconds = get_clock() - start;
    return g_memdup2(&info, sizeof(info));
}
