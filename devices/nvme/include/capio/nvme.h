/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An unprivileged polling driver for one lane of an NVMe controller. Errors are
 * reported as in libcapio. Use a disk from one thread at a time.
 */
#ifndef CAPIO_NVME_H
#define CAPIO_NVME_H

#include <capio/capio.h>
#include <capio/nvme-layout.h>

#ifdef __cplusplus
extern "C" {
#endif

struct nvme;

/* Drives the first lane that @role has. */
struct nvme *nvme_open(const char *role);
void nvme_close(struct nvme *disk);

/* The size of its namespace, in blocks of NVME_BLOCK_SIZE. */
uint64_t nvme_blocks(const struct nvme *disk);

/*
 * Move @count blocks, from block @first on, and return when all are done.
 *
 * ERANGE: they are not all in the namespace, and none was moved. EIO: the
 * controller failed one. ETIMEDOUT: it did not answer, and nor will this disk.
 */
int nvme_read(struct nvme *disk, uint64_t first, size_t count, void *data);
int nvme_write(struct nvme *disk, uint64_t first, size_t count,
	       const void *data);

#ifdef __cplusplus
}
#endif

#endif
