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

static RamCheckpoint *saved_ram;
static GBytes *saved_devices;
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

static GBytes *save_devices(Error **errp)
{
    g_autoptr(QIOChannelBuffer) buffer = qio_channel_buffer_new(256 * KiB);
    QEMUFile *f = qemu_file_new_output(QIO_CHANNEL(buffer));
    GBytes *stream = NULL;
    int ret;

    global_state_store();
    ret = qemu_save_device_state(f) ?: qemu_fflush(f);
    if (ret) {
        error_setg(errp, "a device cannot be saved in its present state");
    } else {
        stream = g_bytes_new(buffer->data + STREAM_HEADER_SIZE,
                             buffer->usage - STREAM_HEADER_SIZE);
    }
    qemu_fclose(f);
    return stream;
}

static int load_devices(void)
{
    g_autoptr(QIOChannelBuffer) buffer = qio_channel_buffer_new(0);
    const void *stream = g_bytes_get_data(saved_devices, &buffer->usage);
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
        nc->receive_disabled = 0;
    }
}

void qmp_checkpoint_take(Error **errp)
{
    GBytes *devices;
    RamCheckpoint *ram;

    if (runstate_is_running() || runstate_check(RUN_STATE_INMIGRATE)) {
        error_setg(errp, "a checkpoint needs a machine that is stopped");
        return;
    }
    if (qemu_savevm_state_blocked(errp)) {
        return;
    }
    if (!blocker) {
        error_setg(&blocker, "a checkpoint is using the log of dirty pages");
        if (migrate_add_blocker(&blocker, errp)) {
            return;
        }
    }
    settle();
    devices = save_devices(errp);
    ram = devices ? ram_checkpoint_new(errp) : NULL;
    if (!ram) {
        g_bytes_unref(devices);
        if (!saved_ram) {
            migrate_del_blocker(&blocker);
        }
        return;
    }
    g_bytes_unref(saved_devices);
    ram_checkpoint_free(saved_ram);
    saved_devices = devices;
    saved_ram = ram;
}

static bool can_rewind(Error **errp)
{
    if (!saved_ram) {
        error_setg(errp, "there is no checkpoint: run checkpoint-take first");
    } else if (!ram_checkpoint_fits(saved_ram)) {
        error_setg(errp, "the machine has other memory than at the checkpoint");
    } else if (counters.enabled) {
        error_setg(errp, "the counters hold the clock: run counters-stop first");
    } else {
        return true;
    }
    return false;
}

RewindInfo *qmp_checkpoint_rewind(Error **errp)
{
    int64_t start = get_clock();
    RewindInfo info = {};
    int ret;

    if (!can_rewind(errp)) {
        return NULL;
    }
    vm_stop(RUN_STATE_PAUSED);
    settle();
    drop_packets();

    /* A reset may write to RAM, and a device that is loaded may read it. */
    rewinding = true;
    qemu_system_reset(SHUTDOWN_CAUSE_SNAPSHOT_LOAD);
    bdrv_drain_all();
    info.pages = ram_checkpoint_restore(saved_ram);
    ret = load_devices();
    rewinding = false;

    if (ret) {
        error_setg(errp, "a device refused its state, and is now damaged");
        return NULL;
    }
    if (runstate_check(RUN_STATE_SHUTDOWN)) {
        runstate_set(RUN_STATE_PAUSED);
    }
    info.nanoseconds = get_clock() - start;
    return g_memdup2(&info, sizeof(info));
}
