/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An unprivileged polling driver for the Intel 82574L. Errors are reported as
 * in libcapio. One thread may receive while another sends.
 */
#ifndef CAPIO_E1000E_H
#define CAPIO_E1000E_H

#include <capio/net.h>

#ifdef __cplusplus
extern "C" {
#endif

#define E1000E_MAC_SIZE	 CAPIO_MAC_SIZE
#define E1000E_MAX_FRAME CAPIO_MAX_FRAME
#define e1000e_frame	 capio_frame

struct e1000e_counters {
	uint64_t received;
	uint64_t receive_errors;
	uint64_t sent;
	uint64_t ring_full; /* sends that could not take every frame */
};

struct e1000e;

/* Sends on the queue whose ring the role has slices of; of two, the first. */
struct e1000e *e1000e_open(const char *role);
/* Needs no receive slices. Do not ask the result for frames. */
struct e1000e *e1000e_open_sender(const char *role);
void e1000e_close(struct e1000e *nic);

const uint8_t *e1000e_mac(const struct e1000e *nic);
const struct e1000e_counters *e1000e_counters(const struct e1000e *nic);
/* The driver has copies of its slices: do not map their regions anew. */
struct capio *e1000e_capio(const struct e1000e *nic);

/* Whether a frame has arrived. Any thread may ask, at any time. */
bool e1000e_pending(const struct e1000e *nic);

/*
 * Takes up to @room frames that have arrived, and returns how many: those for
 * the card's address, broadcast and every multicast group. The card allows for
 * a VLAN tag, so one may be 4 bytes past E1000E_MAX_FRAME, and too long to send.
 */
size_t e1000e_receive(struct e1000e *nic, struct capio_frame *frames,
		      size_t room);

/*
 * e1000e_receive() in two steps, so that an answer can go out between them.
 * The first takes a frame, unless there is none or it is bad. The second gives
 * the card back every descriptor that has been taken.
 */
bool e1000e_take(struct e1000e *nic, struct capio_frame *frame);
void e1000e_refill(struct e1000e *nic);

/*
 * Sends frames in order, padding short ones, and returns how many it took. If
 * that is not all, errno says why the next was left: ENOBUFS, the ring is full
 * and the caller may try again; or EMSGSIZE, it is past E1000E_MAX_FRAME.
 */
size_t e1000e_send(struct e1000e *nic, const struct capio_frame *frames,
		   size_t count);

/*
 * With no copy, through capabilities for the card's own buffers.
 *
 * The first is e1000e_take(), but gives one that reads exactly the frame, and
 * is good until e1000e_refill(). The second zeroes the next frame to be
 * sent and gives one that writes it, unless the ring is full. The third sends it.
 */
bool e1000e_take_in_place(struct e1000e *nic, struct morello_cap *frame);
bool e1000e_room(struct e1000e *nic, struct morello_cap *room);
int e1000e_send_in_place(struct e1000e *nic, size_t length);

#ifdef __cplusplus
}
#endif

#endif
