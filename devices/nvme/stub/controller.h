/* SPDX-License-Identifier: GPL-2.0-only */
/* The controller's control plane: its reset, and its admin queue. */
#ifndef CAPIO_NVME_CONTROLLER_H
#define CAPIO_NVME_CONTROLLER_H

#include <capio/nvme-layout.h>

#include <capio/stub.h>

#define NVME_PAGE_SIZE 4096

/* A submission entry. Fields that it does not name are zero. */
struct nvme_command {
	u8 opcode;
	u32 nsid;
	u64 prp1;
	u32 dword10, dword11, dword12;
};

struct nvme_controller {
	struct capio_pci pci;
	bool enabled;
	u64 capabilities;
	/* In no region, so that no manifest can grant it. */
	struct nvme_admin_memory *admin;
	dma_addr_t admin_dma;
	u32 admin_commands; /* since it was enabled */
};

void nvme_encode(u8 *entry, const struct nvme_command *command);

int nvme_controller_init(struct nvme_controller *controller);
int nvme_enable(struct nvme_controller *controller);
/* Deletes every queue, and ends all DMA. */
void nvme_disable(struct nvme_controller *controller);

/* A controller that has failed, or does not answer one of these, is disabled. */

/* Fails unless the namespace has plain blocks of NVME_BLOCK_SIZE. */
int nvme_count_blocks(struct nvme_controller *controller, u32 nsid,
		      u64 *blocks);
int nvme_create_cq(struct nvme_controller *controller, u16 id, dma_addr_t base,
		   u32 entries);
int nvme_create_sq(struct nvme_controller *controller, u16 id, dma_addr_t base,
		   u32 entries, u16 cq);
/* When this returns 0, each of the queue's commands is done or aborted. */
int nvme_delete_sq(struct nvme_controller *controller, u16 id);
int nvme_delete_cq(struct nvme_controller *controller, u16 id);

#endif
