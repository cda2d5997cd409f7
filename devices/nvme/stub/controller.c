// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bitfield.h>
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/iopoll.h>
#include <linux/unaligned.h>

#include "controller.h"

#define SQE_SIZE NVME_SUBMISSIONS_ENTRY_SIZE
#define CQE_SIZE NVME_COMPLETIONS_ENTRY_SIZE

#define ADMIN_ENTRIES	 2 /* the fewest, and one command runs at a time */
#define POLL_US		 200
#define ADMIN_TIMEOUT_US (20 * USEC_PER_SEC)
#define CAP_TO_UNIT_US	 (500 * USEC_PER_MSEC)

enum {
	DELETE_SQ = 0x00,
	CREATE_SQ = 0x01,
	DELETE_CQ = 0x04,
	CREATE_CQ = 0x05,
	IDENTIFY = 0x06,
	SET_FEATURES = 0x09,
};

#define CAP_MQES   GENMASK_ULL(15, 0)
#define CAP_TO	   GENMASK_ULL(31, 24)
#define CAP_DSTRD  GENMASK_ULL(35, 32)
#define CAP_MPSMIN GENMASK_ULL(51, 48)

#define FEATURE_QUEUE_COUNT 0x07
#define QUEUE_CONTIGUOUS    0x1

/* In the answer to Identify Namespace. */
#define NS_SIZE		   0
#define NS_FORMAT	   26
#define NS_FORMAT_INDEX	   0xf
#define NS_FORMATS	   128
#define FORMAT_SIZE	   4
#define FORMAT_METADATA	   0
#define FORMAT_BLOCK_SHIFT 2

struct nvme_admin_memory {
	u8 submissions[NVME_PAGE_SIZE / SQE_SIZE][SQE_SIZE];
	u8 completions[NVME_PAGE_SIZE / CQE_SIZE][CQE_SIZE];
	u8 answer[NVME_PAGE_SIZE];
};

#define ADMIN_DMA(controller, part) \
	((controller)->admin_dma + offsetof(struct nvme_admin_memory, part))

void nvme_encode(u8 *entry, const struct nvme_command *command)
{
	memset(entry, 0, SQE_SIZE);
	entry[NVME_SQE_OPCODE] = command->opcode;
	put_unaligned_le32(command->nsid, entry + NVME_SQE_NSID);
	put_unaligned_le64(command->prp1, entry + NVME_SQE_PRP1);
	put_unaligned_le32(command->dword10, entry + 10 * sizeof(u32));
	put_unaligned_le32(command->dword11, entry + 11 * sizeof(u32));
	put_unaligned_le32(command->dword12, entry + 12 * sizeof(u32));
}

static int await_ready(struct nvme_controller *controller, bool ready)
{
	u64 units = FIELD_GET(CAP_TO, controller->capabilities) + 1;
	u32 status;
	int err =
		readl_poll_timeout(controller->pci.bars[0] + NVME_CSTS, status,
				   !!(status & NVME_CSTS_RDY) == ready, POLL_US,
				   units * CAP_TO_UNIT_US);

	if (err)
		pci_err(controller->pci.dev, "stuck with CSTS %#x\n", status);
	return err;
}

void nvme_disable(struct nvme_controller *controller)
{
	writel(0, controller->pci.bars[0] + NVME_CC);
	await_ready(controller, false);
	pci_clear_master(controller->pci.dev);
	controller->enabled = false;
}

int nvme_controller_init(struct nvme_controller *controller)
{
	struct pci_dev *dev = controller->pci.dev;
	u64 capabilities = lo_hi_readq(controller->pci.bars[0] + NVME_CAP);

	/* The map has the doorbells four bytes apart. */
	if (capabilities & (CAP_DSTRD | CAP_MPSMIN))
		return dev_err_probe(
			&dev->dev, -EINVAL,
			"unsupported doorbell stride or page size\n");
	controller->capabilities = capabilities;
	controller->admin =
		dmam_alloc_coherent(&dev->dev, sizeof(*controller->admin),
				    &controller->admin_dma, GFP_KERNEL);
	if (!controller->admin)
		return -ENOMEM;
	/* The admin queue's interrupt cannot be turned off, only masked. */
	pci_intx(dev, false);
	nvme_disable(controller);
	return 0;
}

static bool is_healthy(const struct nvme_controller *controller)
{
	u32 status = readl(controller->pci.bars[0] + NVME_CSTS);

	return (status & (NVME_CSTS_RDY | NVME_CSTS_CFS)) == NVME_CSTS_RDY;
}

static u16 status_of(const u8 *completion)
{
	return le16_to_cpu(
		READ_ONCE(*(__le16 *)(completion + NVME_CQE_STATUS)));
}

/*
 * No Asynchronous Event Request is ever sent. So an owner's bad doorbell write
 * puts nothing in this queue, and the next completion is this command's.
 */
static int execute(struct nvme_controller *controller,
		   struct nvme_command command)
{
	u32 slot = controller->admin_commands % ADMIN_ENTRIES;
	u32 next = (slot + 1) % ADMIN_ENTRIES;
	u16 old_phase = controller->admin_commands / ADMIN_ENTRIES % 2;
	u16 status;

	if (!controller->enabled)
		return -EIO;
	if (!is_healthy(controller)) {
		pci_err(controller->pci.dev, "it has failed, or was reset\n");
		nvme_disable(controller);
		return -EIO;
	}
	controller->admin_commands++;
	nvme_encode(controller->admin->submissions[slot], &command);
	writel(next, controller->pci.bars[0] + NVME_SQ0TDBL);
	if (read_poll_timeout(status_of, status,
			      (status & NVME_CQE_STATUS_PHASE) != old_phase,
			      POLL_US, ADMIN_TIMEOUT_US, false,
			      controller->admin->completions[slot])) {
		pci_err(controller->pci.dev, "admin command %#x timed out\n",
			command.opcode);
		nvme_disable(controller);
		return -ETIMEDOUT;
	}
	dma_rmb();
	writel(next, controller->pci.bars[0] + NVME_CQ0HDBL);
	if (!(status & NVME_CQE_STATUS_CODE))
		return 0;
	dev_err_ratelimited(&controller->pci.dev->dev,
			    "admin command %#x failed with status %#x\n",
			    command.opcode,
			    FIELD_GET(NVME_CQE_STATUS_CODE, status));
	return -EIO;
}

int nvme_enable(struct nvme_controller *controller)
{
	/* Counts and sizes are one less than they mean, here and below. */
	const struct nvme_command ask_for_queues = {
		.opcode = SET_FEATURES,
		.dword10 = FEATURE_QUEUE_COUNT,
		.dword11 = (NVME_LANES - 1) << 16 |
			   (NVME_LANES * NVME_DIRECTIONS - 1),
	};
	void __iomem *bar = controller->pci.bars[0];
	int err;

	memset(controller->admin, 0, sizeof(*controller->admin));
	controller->admin_commands = 0;
	pci_set_master(controller->pci.dev);
	writel((ADMIN_ENTRIES - 1) << 16 | (ADMIN_ENTRIES - 1), bar + NVME_AQA);
	lo_hi_writeq(ADMIN_DMA(controller, submissions), bar + NVME_ASQ);
	lo_hi_writeq(ADMIN_DMA(controller, completions), bar + NVME_ACQ);
	writel(U32_MAX, bar + NVME_INTMS);
	writel(FIELD_PREP(NVME_CC_IOSQES, ilog2(SQE_SIZE)) |
		       FIELD_PREP(NVME_CC_IOCQES, ilog2(CQE_SIZE)) | NVME_CC_EN,
	       bar + NVME_CC);
	controller->enabled = true;
	err = await_ready(controller, true) ?:
					      execute(controller, ask_for_queues);
	if (err)
		nvme_disable(controller);
	return err;
}

int nvme_count_blocks(struct nvme_controller *controller, u32 nsid, u64 *blocks)
{
	const struct nvme_command identify = {
		.opcode = IDENTIFY,
		.nsid = nsid,
		.prp1 = ADMIN_DMA(controller, answer),
	};
	const u8 *answer = controller->admin->answer, *format;
	int err = execute(controller, identify);

	if (err)
		return err;
	/* A larger block, or its metadata, would not fit an entry's buffer. */
	format = answer + NS_FORMATS +
		 (answer[NS_FORMAT] & NS_FORMAT_INDEX) * FORMAT_SIZE;
	if (format[FORMAT_BLOCK_SHIFT] != ilog2(NVME_BLOCK_SIZE) ||
	    get_unaligned_le16(format + FORMAT_METADATA)) {
		dev_err_ratelimited(
			&controller->pci.dev->dev,
			"namespace %u needs blocks of %d bytes, without metadata\n",
			nsid, NVME_BLOCK_SIZE);
		return -EMEDIUMTYPE;
	}
	*blocks = get_unaligned_le64(answer + NS_SIZE);
	return 0;
}

static int create(struct nvme_controller *controller, u8 opcode, u16 id,
		  dma_addr_t base, u32 entries, u32 link)
{
	const struct nvme_command command = {
		.opcode = opcode,
		.prp1 = base,
		.dword10 = (entries - 1) << 16 | id,
		.dword11 = link << 16 | QUEUE_CONTIGUOUS,
	};

	if (entries - 1 > FIELD_GET(CAP_MQES, controller->capabilities)) {
		dev_err_ratelimited(&controller->pci.dev->dev,
				    "a queue cannot have %u entries\n",
				    entries);
		return -ERANGE;
	}
	return execute(controller, command);
}

/*
 * Without interrupts. In QEMU, writes to the head of a queue that has them
 * count down a number that all queues share.
 */
int nvme_create_cq(struct nvme_controller *controller, u16 id, dma_addr_t base,
		   u32 entries)
{
	return create(controller, CREATE_CQ, id, base, entries, 0);
}

int nvme_create_sq(struct nvme_controller *controller, u16 id, dma_addr_t base,
		   u32 entries, u16 cq)
{
	return create(controller, CREATE_SQ, id, base, entries, cq);
}

int nvme_delete_sq(struct nvme_controller *controller, u16 id)
{
	return execute(controller, (struct nvme_command){ .opcode = DELETE_SQ,
							  .dword10 = id });
}

int nvme_delete_cq(struct nvme_controller *controller, u16 id)
{
	return execute(controller, (struct nvme_command){ .opcode = DELETE_CQ,
							  .dword10 = id });
}
