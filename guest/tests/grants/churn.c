// SPDX-License-Identifier: BSD-2-Clause
/*
 * Changes a value of apps/kv again and again, while readers on the other CPU
 * read it without pause, and are killed and replaced. Each read must be whole,
 * and no older than the last change that had returned when it began.
 */
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../apps/common/rendezvous.h"
#include "../../apps/kv/kv.h"
#include "must.h"

#define NAME		   "churn"
#define WORDS		   (KV_MAX_VALUE / sizeof(uint64_t))
#define READERS		   10
#define CHANGES_PER_READER 10

static struct {
	_Atomic uint64_t written, seen;
} *versions;
static uint64_t value[WORDS];

static void stay_on(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	MUST(!sched_setaffinity(0, sizeof(only), &only));
}

static void change(struct kv *kv)
{
	for (size_t i = 0; i < WORDS; i++)
		value[i] = versions->written + 1;
	MUST(!kv_set(kv, "key", value, sizeof(value)));
	versions->written++;
}

static _Noreturn void keep_reading(void)
{
	struct kv *kv = kv_connect(NAME);

	MUST(kv);
	stay_on(1);
	for (;;) {
		uint64_t due = versions->written;

		MUST(kv_get(kv, "key", (char *)value) == sizeof(value));
		MUST(value[0] >= due && value[0] == value[WORDS - 1]);
		versions->seen = value[0];
	}
}

int main(void)
{
	int listener = rendezvous_listen(NAME), status;
	pid_t server, reader;
	struct kv *kv;

	versions = mmap(NULL, sizeof(*versions), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(listener >= 0 && versions != MAP_FAILED);
	stay_on(0);
	if (!(server = fork()))
		MUST(!kv_serve(listener));
	MUST((kv = kv_connect(NAME)));
	change(kv);

	for (int round = 0; round < READERS; round++) {
		if (!(reader = fork()))
			keep_reading();
		for (int i = 0; i < CHANGES_PER_READER; i++) {
			while (versions->seen != versions->written) {
				MUST(!waitpid(reader, NULL, WNOHANG));
				sched_yield();
			}
			/* The last revocation races its holder's death. */
			if (i == CHANGES_PER_READER - 1)
				kill(reader, SIGKILL);
			change(kv);
		}
		MUST(waitpid(reader, &status, 0) == reader &&
		     WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
	}
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
	return EXIT_SUCCESS;
}
