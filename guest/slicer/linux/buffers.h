/* SPDX-License-Identifier: GPL-2.0-only */
/* Shared by the files that bind movable buffers to Linux. */
#ifndef CAPIO_LINUX_BUFFERS_H
#define CAPIO_LINUX_BUFFERS_H

#include <linux/wait.h>

#include <asm/morello-common.h>

#include "../core/member.h"
#include "binding.h"

struct capio_pci;
struct seq_file;

/* In the common window, the member's own queue follows the buffers. */
#define CAPIO_POOL_SIZE	 (CAPIO_BUFFER_COUNT * CAPIO_BUFFER_SIZE)
#define CAPIO_QUEUE_SIZE PAGE_ALIGN(sizeof(struct capio_queue))

/*
 * A place for a member. Seats are never freed, so finding one needs no lock:
 * lock it, and then see whether it has the id that was asked for.
 *
 * @lock nests inside capio_mutex, and inside that of a seat at a lower address.
 * It is not held over an access to user memory or with the mmap lock. Taking or
 * leaving a seat, and changing @device, need capio_mutex as well.
 */
struct capio_seat {
	struct mutex lock;
	struct capio_member member; /* its id is zero while nobody can use it */
	struct capio_process *process;
	struct pid *tgid; /* @process keeps it */
	struct capio_pci *device;
	struct wait_queue_head arrivals;
	struct capio_member_info info; /* its id outlasts the member */
	struct morello_common view;
};

/* buffer-pool.c */

/* These open and close a seat's view and queue. */
int capio_pool_open(struct capio_seat *seat);
void capio_pool_close(struct capio_seat *seat);
/* Lists the buffers that have a page: @seat's, or with NULL the free ones. */
void capio_pool_show(struct seq_file *file, const struct capio_seat *seat);

/* buffers.c */

/* Ends the loans to @device. Needs capio_mutex. */
void capio_buffers_unbind(const struct capio_pci *device);
int capio_buffers_show(struct seq_file *file, void *unused);

/* pci-iommu.c */

/* The device that @owner may lend buffers to, or an ERR_PTR(). */
struct capio_pci *capio_pci_borrower(const struct capio_owner *owner);
dma_addr_t capio_pci_buffer_iova(u32 buffer);
int capio_pci_lend(struct capio_pci *pci, u32 buffer, phys_addr_t page);
void capio_pci_recall(struct capio_pci *pci, u32 buffer);

#endif
