/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * How the NVMe stub divides the controller, and what it does on request.
 *
 * A lane is all that one owner drives: a namespace, a submission queue of
 * writes, one of reads, their completion queue, and a buffer for each entry.
 * Lane n, from 0, has the nth half of each DMA region, and namespace n + 1.
 */
#ifndef CAPIO_NVME_LAYOUT_H
#define CAPIO_NVME_LAYOUT_H

#include <capio/devices/nvme.h>

#define NVME_LANES	2
#define NVME_BLOCK_SIZE NVME_BUFFER_SIZE

/* In the order of a lane's entries and buffers. */
enum nvme_direction {
	NVME_WRITES,
	NVME_READS,
	NVME_DIRECTIONS,
};

#define NVME_NSID(lane)		   ((lane) + 1)
#define NVME_CQID(lane)		   ((lane) + 1)
#define NVME_SQID(lane, direction) ((lane) + 1 + (direction) * NVME_LANES)
#define NVME_TAIL_DOORBELL(queue)  (NVME_SQ0TDBL + 8 * (queue))
#define NVME_HEAD_DOORBELL(queue)  (NVME_CQ0HDBL + 8 * (queue))

enum nvme_call {
	/*
	 * The result is the number of blocks in the namespace of the lane that
	 * the argument names. EACCES: the caller does not drive that lane.
	 */
	NVME_CALL_GET_BLOCKS = 1,
};

#endif
