/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Work for timing emulators. Each function does @count units of it between
 * bench_start() and bench_stop(), and returns a number that depends on all that
 * it computed, so that the harness can tell that emulators agree.
 */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <stddef.h>
#include <stdint.h>

/* The words after COUNT, up to a NULL. */
extern char **bench_arguments;

/* Times add up over several pairs of calls. */
void bench_start(void);
void bench_stop(void);
/* Zeroed whole pages, each touched already. */
void *bench_pages(size_t size);

/* ordinary.c: these run on any Arm CPU. */
uint64_t bench_sort(size_t count);
uint64_t bench_copy(size_t count);
uint64_t bench_system_calls(size_t count);
uint64_t bench_processes(size_t count);
uint64_t bench_pair(size_t count);

/* broker.c: the number is of the messages that each client has in flight. */
uint64_t bench_broker_pipes_1(size_t count);
uint64_t bench_broker_pipes_4(size_t count);
uint64_t bench_broker_pipes_64(size_t count);
uint64_t bench_broker_buffers_1(size_t count);
uint64_t bench_broker_buffers_4(size_t count);
uint64_t bench_broker_buffers_64(size_t count);

/* capabilities.c */
uint64_t bench_slices(size_t count);
uint64_t bench_capabilities(size_t count);
uint64_t bench_tag_pages(size_t count);
uint64_t bench_widest_root(size_t count);

/* key-value.c */
uint64_t bench_ask_steady(size_t count);
uint64_t bench_ask_changing(size_t count);
uint64_t bench_ask_stale(size_t count);
uint64_t bench_cache_steady(size_t count);
uint64_t bench_cache_changing(size_t count);
uint64_t bench_cache_stale(size_t count);

/* revocation.c */
uint64_t bench_revoke_small(size_t count);
uint64_t bench_revoke_crowded(size_t count);
uint64_t bench_revoke_wide(size_t count);
uint64_t bench_revoke_deep(size_t count);

/* round-trips.c: takes WAY and SIZE as its arguments. */
uint64_t bench_round_trips(size_t count);

#endif
