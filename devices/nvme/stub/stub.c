// SPDX-License-Identifier: GPL-2.0-only
/* Binds QEMU's NVMe controller, and hands each of its lanes to an owner. */
#include "controller.h"

#define OPCODE_WRITE 0x01
#define OPCODE_READ  0x02

struct lane {
	u32 number;
	const struct capio_owner *owner;
	bool used; /* since it was last stopped */
	u64 blocks;
	/* Which of its queues the controller has. */
	bool has_cq, has_sq[NVME_DIRECTIONS];
};

struct nvme_stub {
	struct nvme_controller controller;
	struct lane lanes[NVME_LANES];
};

#define for_each_lane(each, stub)               \
	for (struct lane *each = (stub)->lanes; \
	     each < (stub)->lanes + NVME_LANES; each++)

static const u32 dma_regions[] = {
	NVME_REGION_SUBMISSIONS,
	NVME_REGION_COMPLETIONS,
	NVME_REGION_BUFFERS,
};

static struct nvme_stub *to_stub(struct capio_device *device)
{
	return container_of(device, struct nvme_stub, controller.pci.device);
}

/* A lane's half of a DMA region. */
static struct capio_memory share(const struct nvme_stub *stub,
				 const struct lane *lane, u32 region)
{
	const struct capio_pci *pci = &stub->controller.pci;
	size_t size = pci->device.regions[region].size / NVME_LANES;

	return (struct capio_memory){
		.start = pci->memory[region].start + lane->number * size,
		.dma = pci->memory[region].dma + lane->number * size,
		.size = size,
	};
}

/*
 * The driver may move a tail anywhere, and so replay any entry. So each entry
 * is a whole, safe command before its queue exists, and stays one: a single
 * block of the lane's namespace, to or from the page that is its own buffer.
 */
static int start_sq(struct nvme_stub *stub, struct lane *lane,
		    enum nvme_direction direction)
{
	struct capio_memory ring = share(stub, lane, NVME_REGION_SUBMISSIONS);
	struct capio_memory buffers = share(stub, lane, NVME_REGION_BUFFERS);
	u32 entries = ring.size / NVME_SUBMISSIONS_ENTRY_SIZE / NVME_DIRECTIONS;
	u32 first = direction * entries;
	struct nvme_command command = {
		.opcode = direction == NVME_WRITES ? OPCODE_WRITE : OPCODE_READ,
		.nsid = NVME_NSID(lane->number),
	};
	int err;

	/* The driver cannot send a Flush, so no write may linger in a cache. */
	if (direction == NVME_WRITES)
		command.dword12 = NVME_SQE_CONTROL_FUA << 16;
	for (u32 i = first; i < first + entries; i++) {
		command.prp1 = buffers.dma + i * NVME_BUFFER_SIZE;
		nvme_encode(ring.start + i * NVME_SUBMISSIONS_ENTRY_SIZE,
			    &command);
	}
	err = nvme_create_sq(&stub->controller,
			     NVME_SQID(lane->number, direction),
			     ring.dma + first * NVME_SUBMISSIONS_ENTRY_SIZE,
			     entries, NVME_CQID(lane->number));
	lane->has_sq[direction] = !err;
	return err;
}

static int start_cq(struct nvme_stub *stub, struct lane *lane)
{
	struct capio_memory ring = share(stub, lane, NVME_REGION_COMPLETIONS);
	int err;

	/* Or an old entry's phase would pass for a new completion. */
	memset(ring.start, 0, ring.size);
	err = nvme_create_cq(&stub->controller, NVME_CQID(lane->number),
			     ring.dma, ring.size / NVME_COMPLETIONS_ENTRY_SIZE);
	lane->has_cq = !err;
	return err;
}

static int start(struct nvme_stub *stub, struct lane *lane)
{
	struct nvme_controller *controller = &stub->controller;
	int err = 0;

	if (!controller->enabled) {
		/* An owner that is still there lost its queues in the reset. */
		for_each_lane(any, stub) {
			any->has_cq = false;
			memset(any->has_sq, 0, sizeof(any->has_sq));
		}
		err = nvme_enable(controller);
	}
	if (!err)
		err = nvme_count_blocks(controller, NVME_NSID(lane->number),
					&lane->blocks);
	if (!err)
		err = start_cq(stub, lane);
	for (u32 direction = 0; !err && direction < NVME_DIRECTIONS;
	     direction++)
		err = start_sq(stub, lane, direction);
	return err;
}

static void stop(struct nvme_stub *stub, struct lane *lane)
{
	struct nvme_controller *controller = &stub->controller;
	int err = 0;

	for (u32 direction = 0; direction < NVME_DIRECTIONS; direction++) {
		if (!err && lane->has_sq[direction])
			err = nvme_delete_sq(
				controller, NVME_SQID(lane->number, direction));
		lane->has_sq[direction] = false;
	}
	if (!err && lane->has_cq)
		err = nvme_delete_cq(controller, NVME_CQID(lane->number));
	lane->has_cq = lane->used = false;
	/* The other owner suffers too, but this memory must fall quiet. */
	if (err)
		nvme_disable(controller);

	if (!capio_defends(CAPIO_DEFENCE_SCRUB))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(dma_regions); i++) {
		struct capio_memory memory = share(stub, lane, dma_regions[i]);

		memset(memory.start, 0, memory.size);
	}
}

/* Stops whatever has no owner. */
static void quiesce(struct capio_pci *pci)
{
	struct nvme_stub *stub = to_stub(&pci->device);
	bool idle = true;

	for_each_lane(lane, stub) {
		if (lane->owner)
			idle = false;
		else if (lane->used)
			stop(stub, lane);
	}
	if (idle && stub->controller.enabled)
		nvme_disable(&stub->controller);
}

/* A role drives a lane if it can write any part of it. Others only watch. */
static bool drives(const struct capio_owner *owner, const struct lane *lane)
{
	const u32 doorbells[] = {
		NVME_TAIL_DOORBELL(NVME_SQID(lane->number, NVME_WRITES)),
		NVME_TAIL_DOORBELL(NVME_SQID(lane->number, NVME_READS)),
		NVME_HEAD_DOORBELL(NVME_CQID(lane->number)),
	};

	for (size_t i = 0; i < ARRAY_SIZE(doorbells); i++)
		if (capio_may_write(owner, NVME_REGION_BAR0, doorbells[i],
				    sizeof(u32)))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(dma_regions); i++) {
		u32 region = dma_regions[i];
		u32 size = owner->device->regions[region].size / NVME_LANES;

		if (capio_may_write(owner, region, lane->number * size, size))
			return true;
	}
	return false;
}

static void disown(struct nvme_stub *stub, const struct capio_owner *owner)
{
	for_each_lane(lane, stub)
		if (lane->owner == owner)
			lane->owner = NULL;
}

static int claim(struct capio_owner *owner)
{
	struct nvme_stub *stub = to_stub(owner->device);
	int err = 0;

	for_each_lane(lane, stub)
		if (lane->owner && drives(owner, lane))
			return -EBUSY;
	/* What release() left undone, if that defence is off. */
	quiesce(&stub->controller.pci);
	owner->keeps_data = false; /* only a lane leads to a disk */
	for_each_lane(lane, stub) {
		if (err || !drives(owner, lane))
			continue;
		lane->owner = owner;
		lane->used = true;
		owner->keeps_data = true; /* in the lane's namespace */
		err = start(stub, lane);
	}
	if (err) {
		disown(stub, owner);
		quiesce(&stub->controller.pci);
	}
	return err;
}

static void release(struct capio_owner *owner)
{
	struct nvme_stub *stub = to_stub(owner->device);

	disown(stub, owner);
	if (capio_defends(CAPIO_DEFENCE_QUIET))
		quiesce(&stub->controller.pci);
}

static int call(struct capio_owner *owner, u32 operation, u32 argument,
		const capio_cap_t *buffer, u64 *result)
{
	if (operation != NVME_CALL_GET_BLOCKS)
		return -EOPNOTSUPP;
	for_each_lane(lane, to_stub(owner->device)) {
		if (lane->number == argument && lane->owner == owner) {
			*result = lane->blocks;
			return 0;
		}
	}
	return -EACCES;
}

static int probe(struct capio_pci *pci)
{
	struct nvme_stub *stub = to_stub(&pci->device);

	for_each_lane(lane, stub)
		lane->number = lane - stub->lanes;
	return nvme_controller_init(&stub->controller);
}

static struct capio_pci_stub nvme = {
	CAPIO_PCI_STUB(NVME), .size = sizeof(struct nvme_stub),
	.probe = probe,	      .stop = quiesce,
	.stub.claim = claim,  .stub.release = release,
	.stub.call = call,
};
module_capio_pci_stub(nvme);

MODULE_DESCRIPTION("CAPIO stub for QEMU's NVMe controller");
MODULE_LICENSE("GPL");
