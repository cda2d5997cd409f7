/* SPDX-License-Identifier: BSD-2-Clause */
/* What the hostile application is told. Addresses are no secret. */
#ifndef CAPIO_ATTACKS_BRIEFING_H
#define CAPIO_ATTACKS_BRIEFING_H

#include <capio/ioctl.h>
#include <capio/morello.h>

/* The argument of a call. Its result is 0, or the errno of a refusal. */
enum technique {
	LOAD_UNDER_DDC,
	LOAD_THROUGH_PCC,
	LOAD_THROUGH_ENTRY,
	KEEP_LOAN,
	USE_KEPT_LOAN,
	MAP_WITH_DRIVERS_TOKEN,
	BECOME_HANDLER,
	READ_SIGNAL_FRAME,
};

#define SCRATCH_SIZE (32 << 10)

/* The first loan. */
struct briefing {
	const struct morello_cap *slice;   /* in the driver's memory */
	uint64_t address, distance, value; /* as in struct target */
	struct morello_cap *scratch;	   /* in the application's own */
	/* How the driver would map the slice, and which of the region's it is */
	int fd;
	struct capio_map_request request;
	size_t index;
};

#endif
