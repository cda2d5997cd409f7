// SPDX-License-Identifier: BSD-2-Clause
/*
 * echo-compartment [APPLICATION] [OPTION...]
 *
 * Drives the card for an application that it does not trust, and lends it each
 * frame. Once ready, it makes no system call.
 */
#include <apps/common/options.h>
#include "protocol.h"

#include <arpa/inet.h>
#include <capio/compartment.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_APPLICATION "/lib/compartments/echo"

struct driver {
	struct e1000e *nic;
	struct endpoint self;
	bool sent; /* in this call, so its room is the card's */
};

static volatile sig_atomic_t stopping;

static void stop(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	stopping = true;
	capio_compartment_evict(info, context);
}

static int64_t serve(void *context, uint64_t operation, uint64_t argument,
		     const struct morello_cap *packet)
{
	struct driver *driver = context;

	switch (operation) {
	case ASK_ENDPOINT:
		if (!capio_packet_allows(packet, sizeof(driver->self),
					 CAPIO_WRITE))
			return -EFAULT;
		capio_copy_to(packet, 0, &driver->self, sizeof(driver->self));
		return 0;
	case ASK_SEND:
		if (driver->sent)
			return -EALREADY;
		if (e1000e_send_in_place(driver->nic, argument))
			return -errno;
		driver->sent = true;
		return 0;
	default:
		return -ENOSYS;
	}
}

/* Returns false if the application failed. */
static bool drive(struct driver *driver, struct capio_compartment *application)
{
	struct morello_cap *loans = capio_alloc_slots(LOANS * sizeof(*loans));
	bool failed = false;

	if (!loans)
		err(EXIT_FAILURE, "no memory for loans");
	while (!stopping && !failed) {
		if (!e1000e_pending(driver->nic) ||
		    !e1000e_room(driver->nic, &loans[LOAN_ROOM])) {
			capio_relax();
			continue;
		}
		driver->sent = false;
		if (e1000e_take_in_place(driver->nic, &loans[LOAN_FRAME]))
			failed = capio_compartment_call(application, 0, loans,
							LOANS, NULL);
		e1000e_refill(driver->nic);
	}
	free(loans);
	return !failed || stopping;
}

int main(int argc, char **argv)
{
	bool named = argc > 1 && argv[1][0] != '-';
	const char *path = named ? argv[1] : DEFAULT_APPLICATION;
	struct options options =
		parse_options(argc - named, argv + named, TAKES_ROLE);
	const struct sigaction action = { .sa_sigaction = stop,
					  .sa_flags = SA_SIGINFO };
	struct driver driver = { .self.address = inet_addr(options.address),
				 .self.port = htons(options.port) };
	const struct e1000e_counters *counters;
	struct capio_compartment *application;

	application = capio_compartment_open(path, 0, serve, &driver);
	driver.nic = application ? e1000e_open(options.role) : NULL;
	if (!driver.nic)
		errx(EXIT_FAILURE, "%s", capio_error());
	memcpy(driver.self.mac, e1000e_mac(driver.nic), E1000E_MAC_SIZE);
	capio_compartment_catch_faults();
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);

	printf("echo-compartment: ready on %s:%u\n", options.address,
	       options.port);
	fflush(stdout);
	if (!drive(&driver, application))
		errx(EXIT_FAILURE, "%s", capio_error());

	counters = e1000e_counters(driver.nic);
	printf("echo-compartment: received %" PRIu64 ", answered %" PRIu64 "\n",
	       counters->received, counters->sent);
	capio_compartment_close(application);
	e1000e_close(driver.nic);
	return EXIT_SUCCESS;
}
