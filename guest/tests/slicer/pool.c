// SPDX-License-Identifier: BSD-2-Clause
/* What one member of the buffer pool cannot take from another. */
#include "support.h"

#include <capio/buffer.h>

static struct capio_buffers *self;
static struct capio_message message;

static void join(const char *name)
{
	CHECK((self = capio_buffers_join(name)));
}

static pid_t start_member(uid_t user, const char *name)
{
	pid_t child = fork();

	CHECK(child >= 0);
	if (!child) {
		CHECK(!setuid(user));
		join(name);
		wait_for_host();
	}
	CHECK_EQUAL(waitpid(child, NULL, WUNTRACED), child);
	return child;
}

/* The pid of the member that the name leads to, or 0. */
static pid_t pid_of(uid_t user, const char *name)
{
	struct capio_member_info info;

	return capio_member_find_of(self, user, name, &info) ? 0 : info.pid;
}

/* As root. */
STEP(take_names_as_several_users)
{
	pid_t impostor = start_member(1001, "server");
	pid_t daemon = start_member(0, "daemon"), server;

	CHECK(!seteuid(1000));
	join(NULL);
	CHECK_EQUAL(pid_of(0, "server"), 0);
	CHECK(!seteuid(0));
	server = start_member(1000, "server");
	CHECK_EQUAL(pid_of(0, "server"), 0);
	CHECK(!seteuid(1000));
	CHECK_EQUAL(pid_of(0, "server"), server);
	CHECK_EQUAL(pid_of(1001, "server"), impostor);
	CHECK_EQUAL(pid_of(0, "daemon"), daemon);
	CHECK_EQUAL(pid_of(1001, "daemon"), 0);
}

/* Starts many members, which take every buffer that they can, and stay. */
STEP(hoard_the_pool)
{
	for (int i = 0; i < 100; i++) {
		pid_t child = fork();

		CHECK(child >= 0);
		if (!child) {
			struct capio_message batch[CAPIO_BUFFER_BATCH];

			join(NULL);
			while (!capio_buffer_alloc(self, batch,
						   CAPIO_BUFFER_BATCH))
				;
			wait_for_host();
		}
		CHECK_EQUAL(waitpid(child, NULL, WUNTRACED), child);
	}
	join(NULL);
	CHECK_EQUAL(ERROR_OF(capio_buffer_alloc(self, &message, 1)), ENOMEM);
	wait_for_host();
}

/* While the pool is hoarded. */
STEP(draw_on_the_reserve)
{
	const struct morello_cap *bytes;
	struct capio *card;

	join(NULL);
	CHECK_EQUAL(ERROR_OF(capio_buffer_alloc(self, &message, 1)), ENOMEM);
	card = open_card();
	CHECK(!capio_buffer_alloc(self, &message, 1));
	bytes = capio_buffer_cap(self, &message);
	morello_store64(bytes, 0, 1);
	CHECK(!capio_detach(card));
	CHECK_EQUAL(FAULT_OF(morello_load64(bytes, 0)), SEGV_MAPERR);
	CHECK_EQUAL(ERROR_OF(capio_buffer_alloc(self, &message, 1)), ENOMEM);
}
