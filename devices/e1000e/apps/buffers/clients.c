// SPDX-License-Identifier: BSD-2-Clause
/* A client that echoes. It holds no role. */
#include <apps/common/options.h>
#include "modes.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BATCH CAPIO_BUFFER_BATCH
/* A signal that comes just before a wait is noticed this much later. */
#define WAIT_MS 200

/* Returns 0 only when it is time to stop. */
static size_t next_messages(struct capio_buffers *self,
			    struct capio_message *messages, size_t room)
{
	while (!stopping) {
		if (!capio_buffer_wait(self, WAIT_MS))
			return capio_buffer_receive(self, messages, room);
		check(errno != EINTR && errno != ETIMEDOUT);
	}
	return 0;
}

static void claim_port(struct capio_buffers *self, uint32_t driver,
		       uint16_t port)
{
	struct capio_message message;

	check(capio_buffer_alloc(self, &message, 1));
	message.note = port;
	check(capio_buffer_send(self, driver, &message, 1));
	while (next_messages(self, &message, 1)) {
		check(capio_buffer_free(self, &message, 1));
		if (message.sender != driver)
			continue;
		if (message.note)
			errx(EXIT_FAILURE, "cannot have port %u: %s", port,
			     strerror(message.note));
		return;
	}
}

/* Swapping the two ends leaves both checksums right, and the payload unread. */
static void turn_round(const struct morello_cap *frame)
{
	struct headers old, new;

	capio_copy_from(&old, frame, 0, sizeof(old));
	new = old;
	memcpy(new.ether.ether_dhost, old.ether.ether_shost, ETH_ALEN);
	memcpy(new.ether.ether_shost, old.ether.ether_dhost, ETH_ALEN);
	new.ip.daddr = old.ip.saddr;
	new.ip.saddr = old.ip.daddr;
	new.udp.dest = old.udp.source;
	new.udp.source = old.udp.dest;
	capio_copy_to(frame, 0, &new, sizeof(new));
}

void run_echo(int argc, char **argv)
{
	struct options options = parse_options(argc, argv, false);
	struct capio_buffers *self = join(NULL);
	struct capio_message frames[BATCH];
	struct capio_member_info driver;
	size_t count;

	check(capio_member_find(self, DRIVER_NAME, &driver));
	claim_port(self, driver.id, options.port);
	printf("buffers: ready on port %u\n", options.port);

	while ((count = next_messages(self, frames, BATCH))) {
		size_t answers = 0;

		for (size_t i = 0; i < count; i++) {
			if (frames[i].sender != driver.id) {
				check(capio_buffer_free(self, &frames[i], 1));
				continue;
			}
			turn_round(capio_buffer_cap(self, &frames[i]));
			frames[i].sender = 0;
			frames[answers++] = frames[i];
		}
		if (capio_buffer_send(self, driver.id, frames, answers)) {
			check(errno != EDQUOT);
			check(capio_buffer_free(self, frames, answers));
		}
	}
}
