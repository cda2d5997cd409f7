/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The QMP commands of the exact counters, and the clock that they hold.
 */
#include "qemu/osdep.h"
#include "qemu/seqlock.h"
#include "qemu/timer.h"
#include "exec/tb-flush.h"
#include "hw/boards.h"
#include "hw/core/cpu.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-counters.h"
#include "system/counters.h"
#include "system/cpu-timers.h"
#include "system/cpu-timers-internal.h"
#include "system/runstate.h"

Counters counters;
static VMChangeStateEntry *clock_holder;
static int64_t held_time;

static bool check_enabled(Error **errp)
{
    if (!counters.enabled) {
        error_setg(errp, "the counters are off: run counters-start first");
    }
    return counters.enabled;
}

static bool is_spinning(void)
{
    return counters.hint_pc != COUNTERS_NO_HINT && counters.hint_ended_spin;
}

/* The counting is part of translated code, so none of that can be kept. */
static void switch_counters(CPUState *cpu, run_on_cpu_data enabled)
{
    counters = (Counters){
        .enabled = enabled.host_int,
        .hint_pc = COUNTERS_NO_HINT,
    };
    tb_flush(cpu);
}

void counters_hold_clock(int64_t time)
{
    held_time = time;
    cpu_disable_ticks();
    seqlock_write_lock(&timers_state.vm_clock_seqlock,
                       &timers_state.vm_clock_lock);
    timers_state.cpu_clock_offset = time;
    seqlock_write_unlock(&timers_state.vm_clock_seqlock,
                         &timers_state.vm_clock_lock);
}

/* Resuming a paused machine starts its clock, just before its CPU. */
static void hold_clock_again(void *opaque, bool running, RunState state)
{
    counters_hold_clock(held_time);
}

void qmp_counters_start(Error **errp)
{
    if (current_machine->smp.max_cpus != 1 || !first_cpu || icount_enabled()) {
        error_setg(errp, "the counters need one CPU, and no -icount");
        return;
    }
    if (!clock_holder) {
        clock_holder = qemu_add_vm_change_state_handler(hold_clock_again, NULL);
    }
    cpu_disable_ticks();
    held_time = cpu_get_clock();
    run_on_cpu(first_cpu, switch_counters, RUN_ON_CPU_HOST_INT(true));
}

void qmp_counters_stop(Error **errp)
{
    if (!check_enabled(errp)) {
        return;
    }
    run_on_cpu(first_cpu, switch_counters, RUN_ON_CPU_HOST_INT(false));
    g_clear_pointer(&clock_holder, qemu_del_vm_change_state_handler);
    if (runstate_is_running()) {
        cpu_enable_ticks();
        qemu_clock_notify(QEMU_CLOCK_VIRTUAL);
    }
}

/* A loop that watches the clock may have work now: see it go round again. */
static void doubt_spin(CPUState *cpu, run_on_cpu_data unused)
{
    counters.hint_ended_spin = false;
}

void qmp_counters_advance_clock(uint32_t nanoseconds, Error **errp)
{
    if (!check_enabled(errp)) {
        return;
    }
    counters_hold_clock(held_time + nanoseconds);
    qemu_clock_run_timers(QEMU_CLOCK_VIRTUAL);
    run_on_cpu(first_cpu, doubt_spin, RUN_ON_CPU_NULL);
}

static void read_counters(CPUState *cpu, run_on_cpu_data data)
{
    CounterValues *values = data.host_ptr;
    bool spinning = is_spinning();

    *values = (CounterValues){
        .instructions =
            spinning ? counters.instructions_at_hint : counters.instructions,
        .system_calls = counters.system_calls,
        .interrupts = counters.interrupts,
        .mmio = counters.mmio,
        .idle = (spinning || cpu->halted) && !cpu_has_work(cpu),
    };
}

CounterValues *qmp_query_counters(Error **errp)
{
    CounterValues *values;

    if (!check_enabled(errp)) {
        return NULL;
    }
    values = g_new(CounterValues, 1);
    run_on_cpu(first_cpu, read_counters, RUN_ON_CPU_HOST_PTR(values));
    return values;
}
