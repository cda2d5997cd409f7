/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs the operations of one trial. The CPU stays still unless one needs it.
 */
#include "qemu/osdep.h"
#include "exec/address-spaces.h"
#include "exec/memory.h"
#include "exec/cpu-common.h"
#include "hw/core/cpu.h"
#include "net/eth.h"
#include "net/net.h"
#include "internal.h"
#include "trial.h"

/* The parts of a cost, in microseconds. */
#define BASE_COST        200
#define FULL_REWIND_COST 1000
#define BLOCKS_A_COST    64
#define BYTES_A_COST     4096

static TrialOp decode(const uint8_t *bytes)
{
    return (TrialOp){ ldl_le_p(bytes),      ldl_le_p(bytes + 4),
                      ldl_le_p(bytes + 8),  ldl_le_p(bytes + 12),
                      ldq_le_p(bytes + 16), ldq_le_p(bytes + 24),
                      ldq_le_p(bytes + 32) };
}

static size_t size_of(TrialOp op)
{
    bool has_data = op.kind == TRIAL_COPY || op.kind == TRIAL_FRAME ||
                    op.kind == TRIAL_GUEST;

    return sizeof(op) + (has_data ? op.size : 0);
}

bool trial_is_valid(const uint8_t *ops, size_t size)
{
    while (size >= sizeof(TrialOp)) {
        TrialOp op = decode(ops);

        if (op.kind >= TRIAL_OP_KINDS || size_of(op) > size ||
            (op.kind <= TRIAL_LOAD &&
             (op.size > 8 || !is_power_of_2(op.size)))) {
            return false;
        }
        ops += size_of(op);
        size -= size_of(op);
    }
    return !size;
}

static void send_frame(const uint8_t *frame, size_t size)
{
    NetClientState *nc;

    QTAILQ_FOREACH(nc, &net_clients, next) {
        if (nc->info->type == NET_CLIENT_DRIVER_SOCKET) {
            uint8_t padded[ETH_ZLEN];
            size_t padded_size = sizeof(padded);

            if (net_peer_needs_padding(nc) &&
                eth_pad_short_frame(padded, &padded_size, frame, size)) {
                qemu_send_packet(nc, padded, padded_size);
            } else {
                qemu_send_packet(nc, frame, size);
            }
            return;
        }
    }
}

static void enter_guest(CPUState *cpu, TrialRun *run)
{
    run->guest_ran = true;
    run->stuck |= !run_guest(cpu);
}

static void do_once(CPUState *cpu, TrialRun *run, TrialOp op,
                    const uint8_t *data)
{
    switch (op.kind) {
    case TRIAL_STORE:
    case TRIAL_LOAD:
        op.value = extract64(op.value, 0, op.size * 8);
        coverage_value(op.value);
        if (!access_as_cpu(op.address, op.size, &op.value,
                           op.kind == TRIAL_STORE)) {
            return;
        }
        run->accesses += !run->has_probe;
        break;
    case TRIAL_COPY:
        address_space_write(&address_space_memory, op.address,
                            MEMTXATTRS_UNSPECIFIED, data, op.size);
        run->cost += op.size / BYTES_A_COST;
        return;
    case TRIAL_FRAME:
        send_frame(data, op.size);
        break;
    case TRIAL_WAIT:
        advance_clock(op.value);
        run->waited = true;
        break;
    case TRIAL_GUEST:
        cpu_memory_rw_debug(cpu, op.address, (void *)data, op.size, true);
        enter_guest(cpu, run);
        break;
    }
    settle_devices();
    if (run->guest_ran && !run->stuck && cpu_has_work(cpu)) {
        enter_guest(cpu, run);
    }
}

static bool must_stop(const TrialRun *run)
{
    return run->stuck || (!run->has_probe && watch_is_violated());
}

TrialRun trial_run(CPUState *cpu, const uint8_t *ops, size_t size)
{
    const uint8_t *end = ops + size;
    TrialRun run = { .cost = BASE_COST };
    uint64_t expected = 0;

    while (ops < end && !must_stop(&run)) {
        TrialOp op = decode(ops);

        if (op.kind == TRIAL_PROBE) {
            coverage_pause(true);
            run.observation = watch_conclude(run.guest_ran);
            if (watch_is_violated()) {
                break;
            }
            run.has_probe = true;
            expected = op.value;
            watch_forget();
        }
        for (uint32_t i = 0; i < op.count && !must_stop(&run); i++) {
            do_once(cpu, &run, op, ops + sizeof(op));
            op.address += op.stride;
            op.value += op.increment;
        }
        ops += size_of(op);
    }
    coverage_pause(true);
    machine_disturbed |= cpu_has_work(cpu);
    run.observation = run.observation ?: watch_conclude(run.guest_ran);
    run.probed = watch_transfers();
    run.is_clean =
        run.has_probe ? run.probed >= expected : !watch_is_violated();
    run.is_clean &= !run.stuck;
    run.cost += coverage_blocks_run() / BLOCKS_A_COST +
                (run.guest_ran || run.waited) * FULL_REWIND_COST;
    return run;
}
