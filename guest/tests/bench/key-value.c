// SPDX-License-Identifier: BSD-2-Clause
/* Reads from the store of apps/kv, which runs in a process of its own. */
#include <capio/capio.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../apps/common/must.h"
#include "../../apps/common/rendezvous.h"
#include "../../apps/kv/kv.h"
#include "bench.h"

#define NAME	    "bench"
#define KEYS	    16
#define VALUE_WORDS 16

static char keys[KEYS][KV_KEY_SIZE];

static void change(struct kv *kv, size_t key, uint64_t version)
{
	uint64_t value[VALUE_WORDS];

	for (size_t i = 0; i < VALUE_WORDS; i++)
		value[i] = version * VALUE_WORDS + i;
	must(!kv_set(kv, keys[key], value, sizeof(value)));
}

/*
 * Each key is read once before the clock starts. Then one read in @period, if
 * that is not 0, follows a change to its value.
 */
static uint64_t read_values(typeof(kv_get) *get, size_t count, size_t period)
{
	static uint64_t value[KV_MAX_VALUE / sizeof(uint64_t)];
	int listener = rendezvous_listen(NAME);
	uint64_t sum = 0;
	struct kv *kv;
	pid_t server;

	must(listener >= 0);
	server = fork();
	if (server < 0)
		err(EXIT_FAILURE, "fork");
	if (!server)
		must(!kv_serve(listener));
	close(listener);
	kv = kv_connect(NAME);
	must(kv);
	for (size_t key = 0; key < KEYS; key++) {
		snprintf(keys[key], KV_KEY_SIZE, "key-%zu", key);
		change(kv, key, key);
		must(get(kv, keys[key], (char *)value) > 0);
	}

	bench_start();
	for (size_t i = 0; i < count; i++) {
		if (period && i % period == 0)
			change(kv, i % KEYS, KEYS + i);
		must(get(kv, keys[i % KEYS], (char *)value) > 0);
		for (size_t word = 0; word < VALUE_WORDS; word++)
			sum = sum * 31 + value[word];
	}
	bench_stop();

	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
	return sum;
}

#define DEFINE_SIDES(name, period)                         \
	uint64_t bench_ask_##name(size_t count)            \
	{                                                  \
		return read_values(kv_ask, count, period); \
	}                                                  \
	uint64_t bench_cache_##name(size_t count)          \
	{                                                  \
		return read_values(kv_get, count, period); \
	}

DEFINE_SIDES(steady, 0)
DEFINE_SIDES(changing, 50)
DEFINE_SIDES(stale, 1)
