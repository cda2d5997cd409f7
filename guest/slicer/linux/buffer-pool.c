// SPDX-License-Identifier: GPL-2.0-only
/* The pages of movable buffers: what core/member.h asks of a binding. */
#include <linux/seq_file.h>

#include "buffers.h"

static_assert(CAPIO_BUFFER_SIZE == PAGE_SIZE);
static_assert(CAPIO_POOL_SIZE + CAPIO_QUEUE_SIZE <= MORELLO_COMMON_SIZE);

/*
 * A buffer gets its page when it is first taken, and keeps it. So no mistake in
 * moving one can expose any other memory, and a guest that uses none has none.
 */
static void *pages[CAPIO_BUFFER_COUNT];
static DECLARE_BITMAP(taken, CAPIO_BUFFER_COUNT);

static struct capio_seat *seat_of(struct capio_member *member)
{
	return container_of(member, struct capio_seat, member);
}

static size_t offset_of(u32 buffer)
{
	return buffer * PAGE_SIZE;
}

int capio_port_buffer_take(u32 end)
{
	unsigned long buffer;

	do {
		buffer = find_first_zero_bit(taken, end);
		if (buffer >= end)
			return -ENOMEM;
	} while (test_and_set_bit_lock(buffer, taken));

	if (!pages[buffer])
		pages[buffer] = (void *)get_zeroed_page(GFP_KERNEL);
	if (pages[buffer])
		return buffer;
	capio_port_buffer_give_back(buffer);
	return -ENOMEM;
}

void capio_port_buffer_scrub(u32 buffer)
{
	clear_page(pages[buffer]);
}

void capio_port_buffer_give_back(u32 buffer)
{
	clear_bit_unlock(buffer, taken);
}

void capio_port_buffers_map(struct capio_member *member,
			    const struct capio_message *messages, u32 count)
{
	struct morello_common *view = &seat_of(member)->view;

	for (u32 i = 0; i < count; i++)
		morello_common_map(view, offset_of(messages[i].buffer),
				   virt_to_phys(pages[messages[i].buffer]),
				   MORELLO_MAP_WRITE);
	morello_common_mapped();
}

void capio_port_buffers_unmap(struct capio_member *member,
			      const struct capio_message *messages, u32 count)
{
	struct morello_common *view = &seat_of(member)->view;

	for (u32 i = 0; i < count; i++)
		morello_common_unmap(view, offset_of(messages[i].buffer));
	/* Every flush waits for every CPU, so a batch gets only one. */
	if (count == 1)
		morello_common_flush_page(view, offset_of(messages->buffer));
	else
		morello_common_flush_all(view);
}

int capio_port_buffer_lend(struct capio_member *member, u32 buffer)
{
	struct capio_pci *device = seat_of(member)->device;

	if (!device)
		return -ENXIO;
	return capio_pci_lend(device, buffer, virt_to_phys(pages[buffer]));
}

void capio_port_buffer_recall(struct capio_member *member, u32 buffer)
{
	capio_pci_recall(seat_of(member)->device, buffer);
}

void capio_port_queue_post(struct capio_member *member)
{
	struct wait_queue_head *arrivals = &seat_of(member)->arrivals;

	smp_store_release(&member->queue->posted, member->posted);
	if (wq_has_sleeper(arrivals))
		wake_up_interruptible_sync(arrivals);
}

int capio_pool_open(struct capio_seat *seat)
{
	void *queue =
		alloc_pages_exact(CAPIO_QUEUE_SIZE, GFP_KERNEL | __GFP_ZERO);
	int err = queue ? morello_common_open(&seat->view) : -ENOMEM;

	if (err) {
		if (queue)
			free_pages_exact(queue, CAPIO_QUEUE_SIZE);
		return err;
	}
	for (size_t at = 0; at < CAPIO_QUEUE_SIZE; at += PAGE_SIZE)
		morello_common_map(&seat->view, CAPIO_POOL_SIZE + at,
				   virt_to_phys(queue + at), 0);
	morello_common_mapped();
	seat->member.queue = queue;
	return 0;
}

void capio_pool_close(struct capio_seat *seat)
{
	/* First, or another thread could write to a page that is scrubbed. */
	morello_window_destroy(&seat->view.window);
	free_pages_exact(seat->member.queue, CAPIO_QUEUE_SIZE);
	guard(mutex)(&seat->lock);
	capio_member_end(&seat->member);
	seat->device = NULL;
}

void capio_pool_show(struct seq_file *file, const struct capio_seat *seat)
{
	for (u32 buffer = 0; buffer < CAPIO_BUFFER_COUNT; buffer++) {
		void *page = READ_ONCE(pages[buffer]);

		if (!page ||
		    (seat ? !capio_set_has(&seat->member.held, buffer) :
			    test_bit(buffer, taken)))
			continue;
		seq_printf(file, "buffer %u 0x%llx %d %s\n", buffer,
			   (u64)virt_to_phys(page), seat ? seat->info.pid : 0,
			   seat && capio_set_has(&seat->member.lent, buffer) ?
				   "lent" :
				   "-");
	}
}
