// SPDX-License-Identifier: BSD-2-Clause
/* The store's server, and its clients. `watch` reads its keys on each SIGUSR1. */
#include <capio/capio.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common/must.h"
#include "../common/rendezvous.h"
#include "kv.h"

#define USAGE \
	"usage: kv serve | set KEY VALUE... | delete KEY | get KEY... | watch KEY..."
#define NAME "kv"

static struct kv *server(void)
{
	struct kv *kv = kv_connect(NAME);

	must(kv);
	return kv;
}

static void serve(void)
{
	int listener = rendezvous_listen(NAME);

	must(listener >= 0);
	puts("kv: ready");
	must(!kv_serve(listener));
}

static void set(struct kv *kv, char **pairs)
{
	for (; *pairs; pairs += 2)
		must(!kv_set(kv, pairs[0], pairs[1], strlen(pairs[1])));
}

/* Returns whether every key had a value. */
static bool print(struct kv *kv, char **keys)
{
	static char value[KV_MAX_VALUE];
	bool all = true;

	for (; *keys; keys++) {
		ssize_t size = kv_get(kv, *keys, value);

		if (size < 0)
			printf("%s: %s\n", *keys, capio_error());
		else
			printf("%s=%.*s\n", *keys, (int)size, value);
		all &= size >= 0;
	}
	return all;
}

static void watch(struct kv *kv, char **keys)
{
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	sigprocmask(SIG_BLOCK, &mask, NULL);
	puts("kv: ready");
	for (int signo; !sigwait(&mask, &signo);)
		print(kv, keys);
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	if (argc == 2 && !strcmp(argv[1], "serve"))
		serve();
	else if (argc >= 4 && argc % 2 == 0 && !strcmp(argv[1], "set"))
		set(server(), argv + 2);
	else if (argc == 3 && !strcmp(argv[1], "delete"))
		must(!kv_delete(server(), argv[2]));
	else if (argc >= 3 && !strcmp(argv[1], "get"))
		return print(server(), argv + 2) ? EXIT_SUCCESS : EXIT_FAILURE;
	else if (argc >= 3 && !strcmp(argv[1], "watch"))
		watch(server(), argv + 2);
	else
		errx(EXIT_FAILURE, USAGE);
	return EXIT_SUCCESS;
}
