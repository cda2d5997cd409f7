/* SPDX-License-Identifier: BSD-2-Clause */
/* The capabilities that the NVMe driver works with. */
#ifndef DRIVERS_NVME_SLICES_H
#define DRIVERS_NVME_SLICES_H

#include <capio/nvme.h>

/* But for the doorbells, these are arrays, with a slot for each entry. */

struct submission_queue {
	const struct morello_cap *doorbell, *id, *block, *buffer;
	uint32_t size, tail;
};

struct completion_queue {
	const struct morello_cap *doorbell, *id, *status;
	uint32_t size, head;
	uint16_t stale_phase; /* of the entries that are not yet new */
};

struct lane {
	struct submission_queue submissions[NVME_DIRECTIONS];
	struct completion_queue completions;
};

/* Fails, and names the slice, unless the manifest grants all of the lane. */
int nvme_bind(struct capio *capio, uint32_t number, struct lane *lane);

#endif
