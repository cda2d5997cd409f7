// SPDX-License-Identifier: BSD-2-Clause
/* bench WORK COUNT prints the nanoseconds that the work took, and its result. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "bench.h"

static const struct {
	const char *name;
	uint64_t (*run)(size_t count);
} works[] = {
	{ "sort", bench_sort },
	{ "copy", bench_copy },
	{ "system-calls", bench_system_calls },
	{ "processes", bench_processes },
	{ "pair", bench_pair },
	{ "slices", bench_slices },
	{ "capabilities", bench_capabilities },
	{ "broker-pipes-1", bench_broker_pipes_1 },
	{ "broker-pipes-4", bench_broker_pipes_4 },
	{ "broker-pipes-64", bench_broker_pipes_64 },
	{ "broker-buffers-1", bench_broker_buffers_1 },
	{ "broker-buffers-4", bench_broker_buffers_4 },
	{ "broker-buffers-64", bench_broker_buffers_64 },
	{ "tag-pages", bench_tag_pages },
	{ "widest-root", bench_widest_root },
	{ "ask-steady", bench_ask_steady },
	{ "ask-changing", bench_ask_changing },
	{ "ask-stale", bench_ask_stale },
	{ "cache-steady", bench_cache_steady },
	{ "cache-changing", bench_cache_changing },
	{ "cache-stale", bench_cache_stale },
	{ "revoke-small", bench_revoke_small },
	{ "revoke-crowded", bench_revoke_crowded },
	{ "revoke-wide", bench_revoke_wide },
	{ "revoke-deep", bench_revoke_deep },
	{ "round-trips", bench_round_trips },
};

char **bench_arguments;
static uint64_t started, elapsed;

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

void bench_start(void)
{
	started = now();
}

void bench_stop(void)
{
	elapsed += now() - started;
}

void *bench_pages(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (pages == MAP_FAILED)
		err(EXIT_FAILURE, "cannot have %zu bytes", size);
	return pages;
}

int main(int argc, char **argv)
{
	/* This is the process that bench_processes() creates. */
	if (argc == 2 && !strcmp(argv[1], "nothing"))
		return EXIT_SUCCESS;
	if (argc < 3)
		errx(EXIT_FAILURE, "usage: bench WORK COUNT [ARGUMENT...]");
	bench_arguments = argv + 3;

	for (size_t i = 0; i < sizeof(works) / sizeof(works[0]); i++) {
		if (!strcmp(argv[1], works[i].name)) {
			uint64_t result =
				works[i].run(strtoul(argv[2], NULL, 0));

			printf("%" PRIu64 " %" PRIu64 "\n", elapsed, result);
			return EXIT_SUCCESS;
		}
	}
	errx(EXIT_FAILURE, "there is no work called %s", argv[1]);
}
