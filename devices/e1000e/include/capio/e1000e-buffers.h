/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The driver of <capio/e1000e.h>, with each frame in a movable buffer. Where an
 * IOMMU lets the driver write its descriptors' addresses, the card reads and
 * writes those buffers itself. Elsewhere the driver copies each frame once,
 * between the buffer and the card's own. Use it from one thread at a time.
 */
#ifndef CAPIO_E1000E_BUFFERS_H
#define CAPIO_E1000E_BUFFERS_H

#include <capio/buffer.h>
#include <capio/e1000e.h>

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct e1000e_mover;

/* @buffers must outlast the result, which holds up to 128 of them each way. */
struct e1000e_mover *e1000e_mover_open(const char *role,
				       struct capio_buffers *buffers);
void e1000e_mover_close(struct e1000e_mover *mover);

/* For its address, counters and slices. Move no frame through it. */
const struct e1000e *e1000e_mover_nic(const struct e1000e_mover *mover);
/* Whether frames are copied, in either direction. */
bool e1000e_mover_copies(const struct e1000e_mover *mover);

/*
 * Takes up to @room frames that have arrived, and returns how many, or -1. Each
 * is in a new buffer, zero past its length, which the caller must send or free.
 * While there is no buffer to be had, frames wait in the card.
 */
ssize_t e1000e_mover_receive(struct e1000e_mover *mover,
			     struct capio_message *frames, size_t room);

/*
 * Sends up to CAPIO_BUFFER_BATCH frames as e1000e_send() does, or returns -1.
 * The buffers of those that it takes are the driver's to free. A send of none
 * frees those that the card has finished with.
 */
ssize_t e1000e_mover_send(struct e1000e_mover *mover,
			  const struct capio_message *frames, size_t count);

#ifdef __cplusplus
}
#endif

#endif
