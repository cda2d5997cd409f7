/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Does the work of the main loop and of the CPU's loop in one thread, and moves
 * the clock only on request. So a trial goes the same way each time.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "accel/tcg/tcg-accel-ops.h"
#include "exec/cpu-common.h"
#include "hw/core/cpu.h"
#include "system/access-log.h"
#include "system/counters.h"
#include "internal.h"

/* A model that keeps itself busy is left to it after so many bottom halves. */
#define SETTLE_ROUNDS 1000
#define SETTLE_NS     SCALE_US
#define SPIN_NS       SCALE_MS
#define PATIENCE_NS   (30 * NANOSECONDS_PER_SECOND)

bool guest_is_spinning, guest_is_overdue;

static int64_t now(void)
{
    return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static void run_bottom_halves(void)
{
    for (int i = 0; i < SETTLE_ROUNDS && aio_bh_poll(qemu_get_aio_context());
         i++) {
        continue;
    }
}

static int64_t until_next_timer(void)
{
    return qemu_clock_deadline_ns_all(QEMU_CLOCK_VIRTUAL, QEMU_TIMER_ATTR_ALL);
}

void advance_clock(int64_t nanoseconds)
{
    int64_t end = now() + nanoseconds;

    for (int i = 0; i < SETTLE_ROUNDS && now() < end; i++) {
        int64_t step = until_next_timer();

        if (step < 0 || step > end - now()) {
            break;
        }
        counters_hold_clock(now() + step);
        qemu_clock_run_timers(QEMU_CLOCK_VIRTUAL);
        run_bottom_halves();
    }
    counters_hold_clock(end);
}

void settle_devices(void)
{
    run_bottom_halves();
    advance_clock(SETTLE_NS);
}

static int run_cpu(CPUState *cpu)
{
    int reason;

    process_queued_cpu_work(cpu);
    bql_unlock();
    reason = tcg_cpu_exec(cpu);
    bql_lock();
    qatomic_set_mb(&cpu->exit_request, 0);
    return reason;
}

bool run_guest(CPUState *cpu)
{
    int64_t deadline = now() + PATIENCE_NS;

    machine_disturbed = true;
    qatomic_set(&guest_is_spinning, false);
    while (now() < deadline && !qatomic_read(&guest_is_overdue) && !cpu->stop &&
           watch_interrupts_taken <= STORM_INTERRUPTS) {
        int reason = run_cpu(cpu);

        settle_devices();
        if (reason == EXCP_YIELD && !access_log_el(cpu)) {
            return true;
        }
        if (cpu->halted && !cpu_has_work(cpu)) {
            advance_clock(until_next_timer() < 0 ? PATIENCE_NS :
                                                   until_next_timer() + 1);
        } else if (reason == EXCP_YIELD ||
                   qatomic_xchg(&guest_is_spinning, false)) {
            advance_clock(SPIN_NS); /* it may be watching the clock */
        }
    }
    return false;
}
