/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The commands that run trials. The work is done on the CPU's thread, while the
 * main thread only keeps time.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "hw/boards.h"
#include "hw/core/cpu.h"
#include "hw/pci/pci_device.h"
#include "migration/checkpoint.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-checkpoint.h"
#include "qapi/qapi-commands-explore.h"
#include "system/access-log.h"
#include "system/counters.h"
#include "system/runstate.h"
#include "internal.h"

/* Of the time that the CPU's thread gets from the host. */
#define TICK_MS    5
#define OVERDUE_MS 1500
#define HANG_MS    2500
/* A deadlock takes none. */
#define DEADLOCK_MS 20000

#define HANG_STATUS 124
/* The checkpoint is where no timer is due for so long, if there is such a place. */
#define CALM_NS    (2 * SCALE_MS)
#define CALM_TRIES 16

typedef struct Task {
    void (*work)(CPUState *cpu, struct Task *task);
    QemuSemaphore done;
    unsigned progress;
    bool failed, learn;
    uint8_t *file;
    size_t size;
    TrialResults results;
} Task;

static DeviceCheckpoint *device_checkpoint;
static int64_t start_time;

/* Devices only work in a machine that runs. Its CPU stays stopped all the same. */
static void set_running(bool running)
{
    RunState state = running ? RUN_STATE_RUNNING : RUN_STATE_PAUSED;

    runstate_set(state);
    qemu_clock_enable(QEMU_CLOCK_VIRTUAL, running);
    vm_state_notify(running, state);
}

static bool rewind_machine(void)
{
    bool ok;

    if (machine_disturbed) {
        set_running(false);
        ok = checkpoint_restore_machine();
        set_running(true);
    } else {
        ok = checkpoint_restore_device(device_checkpoint);
    }
    /* What a load leaves to a timer is no part of the next trial. */
    counters_hold_clock(start_time);
    settle_devices();
    machine_disturbed = false;
    watch_forget();
    return ok;
}

static void find_calm(CPUState *cpu, Task *task)
{
    task->failed = !run_guest(cpu);
    for (int i = 0; i < CALM_TRIES && !task->failed; i++) {
        int64_t next =
            qemu_clock_deadline_ns_all(QEMU_CLOCK_VIRTUAL, QEMU_TIMER_ATTR_ALL);

        if (!cpu_has_work(cpu) && (next < 0 || next >= CALM_NS)) {
            break;
        }
        advance_clock(cpu_has_work(cpu) ? 0 : next + 1);
        task->failed = !run_guest(cpu);
    }
}

static TrialResult *try_one(CPUState *cpu, Task *task, const uint8_t *ops,
                            size_t size)
{
    TrialResult *result = g_new0(TrialResult, 1);
    TrialRun run;

    watch_mark_registers();
    coverage_start(DEVICE_GET_CLASS(watched_device)->vmsd ?:
                       (void *)PCI_DEVICE_GET_CLASS(watched_device)->realize);
    run = trial_run(cpu, ops, size);
    coverage_finish(task->learn && run.is_clean, &result->features,
                    &result->constants);
    task->results.accesses += run.accesses;
    result->index = task->results.done++;
    result->observation = run.observation;
    result->cost = run.cost;
    result->stuck = run.stuck;
    result->has_probed = run.has_probe;
    result->probed = run.probed;
    if (task->learn && run.is_clean && !result->features &&
        !result->constants) {
        g_clear_pointer(&result, qapi_free_TrialResult);
    }
    return result;
}

static void try_all(CPUState *cpu, Task *task)
{
    TrialResultList **tail = &task->results.results;
    size_t at = sizeof(uint32_t);

    /* The main loop has run since the last rewind, and so has the host. */
    machine_disturbed = true;
    task->failed = !rewind_machine();
    while (at < task->size && !task->failed) {
        uint32_t size = ldl_le_p(task->file + at);
        TrialResult *result;

        stl_le_p(task->file, task->results.done);
        qatomic_set(&guest_is_overdue, false);
        qatomic_inc(&task->progress);
        result = try_one(cpu, task, task->file + at + sizeof(size), size);
        at += sizeof(size) + size;
        if (result) {
            QAPI_LIST_APPEND(tail, result);
        }
        if (result && result->stuck) {
            return;
        }
        task->failed = !rewind_machine();
    }
}

static void work_on_cpu(CPUState *cpu, run_on_cpu_data data)
{
    Task *task = data.host_ptr;

    in_trials = true;
    access_log_mute(true);
    set_running(true);
    task->work(cpu, task);
    set_running(false);
    access_log_mute(false);
    in_trials = false;
    qemu_sem_post(&task->done);
}

static int64_t milliseconds(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * 1000 + time.tv_nsec / SCALE_MS;
}

static void keep_time(CPUState *cpu, Task *task)
{
    int64_t began = 0, began_on_wall = 0;
    unsigned progress = -1;
    clockid_t clock;

    pthread_getcpuclockid(cpu->thread->thread, &clock);
    while (qemu_sem_timedwait(&task->done, TICK_MS)) {
        int64_t taken = milliseconds(clock) - began;

        if (progress != qatomic_read(&task->progress)) {
            progress = qatomic_read(&task->progress);
            began += taken;
            began_on_wall = milliseconds(CLOCK_MONOTONIC);
        } else if (taken > HANG_MS ||
                   milliseconds(CLOCK_MONOTONIC) - began_on_wall >
                       DEADLOCK_MS) {
            error_report("a device's model hangs");
            _exit(HANG_STATUS);
        } else if (taken >= TICK_MS) {
            qatomic_set(&guest_is_spinning, true);
            qatomic_set(&guest_is_overdue, taken > OVERDUE_MS);
            cpu_exit(cpu);
        }
    }
}

static void run_task(Task *task)
{
    qemu_sem_init(&task->done, 0);
    async_run_on_cpu(first_cpu, work_on_cpu, RUN_ON_CPU_HOST_PTR(task));
    bql_unlock();
    keep_time(first_cpu, task);
    bql_lock();
    qemu_sem_destroy(&task->done);
}

static bool is_ready(Error **errp)
{
    if (!watched_device || !runstate_check(RUN_STATE_PAUSED) ||
        current_machine->smp.max_cpus != 1 || !access_log_el) {
        error_setg(errp, "trials need a watch, and one CPU that is paused");
        return false;
    }
    return true;
}

void qmp_trials_start(Error **errp)
{
    ERRP_GUARD();
    Task task = { find_calm };

    if (!is_ready(errp)) {
        return;
    }
    run_task(&task);
    if (task.failed) {
        error_setg(errp, "no process of the guest waits for an event");
        return;
    }
    /* A model need not save anything, and a reset would unmap its BARs. */
    vmstate_register_any(VMSTATE_IF(watched_device), &vmstate_pci_device,
                         watched_device);
    qmp_checkpoint_take(errp);
    if (!*errp) {
        start_time = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
        device_checkpoint = checkpoint_of_device(DEVICE(watched_device));
        /* From now on its registers read as they do in each trial. */
        task = (Task){ try_all };
        run_task(&task);
    }
}

static bool is_valid(const uint8_t *file, size_t size)
{
    size_t at = sizeof(uint32_t);

    while (at + sizeof(uint32_t) <= size) {
        uint32_t length = ldl_le_p(file + at);

        at += sizeof(length);
        if (length > size - at || !trial_is_valid(file + at, length)) {
            return false;
        }
        at += length;
    }
    return at == size;
}

TrialResults *qmp_trials_run(const char *file, bool learn, Error **errp)
{
    ERRP_GUARD();
    Task task = { try_all, .learn = learn };
    int fd;

    if (!device_checkpoint) {
        error_setg(errp, "there is no checkpoint: run trials-start");
        return NULL;
    }
    if (!is_ready(errp) || (fd = qemu_open(file, O_RDWR, errp)) < 0) {
        return NULL;
    }
    task.size = lseek(fd, 0, SEEK_END);
    task.file =
        mmap(NULL, task.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (task.file == MAP_FAILED) {
        error_setg_errno(errp, errno, "cannot map '%s'", file);
        return NULL;
    }
    if (is_valid(task.file, task.size)) {
        run_task(&task);
    } else {
        error_setg(errp, "'%s' is not a file of trials", file);
    }
    munmap(task.file, task.size);
    if (task.failed) {
        error_setg(errp, "a device refused its state, and is now damaged");
        qapi_free_TrialResultList(task.results.results);
    }
    return *errp ? NULL : g_memdup2(&task.results, sizeof(task.results));
}
