/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What a network driver fills in, so that the echo servers, lwIP and memcached
 * run on it. A program is linked with one driver, so these are plain calls.
 * Errors are reported as in libcapio.
 */
#ifndef CAPIO_NET_H
#define CAPIO_NET_H

#include <capio/io.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CAPIO_MAC_SIZE 6
/* Without the CRC, which the card adds and removes. */
#define CAPIO_MIN_FRAME 60
#define CAPIO_MAX_FRAME 1514

struct capio_frame {
	/* A frame is received into, and may be sent from, any of this room. */
	uint8_t data[2048];
	uint16_t length;
} __attribute__((aligned(16)));

/* The driver defines it. */
struct capio_nic;

/* Every driver has these six. Only opening and closing may block. */

struct capio_nic *capio_nic_open(const char *role);
void capio_nic_close(struct capio_nic *nic);
const uint8_t *capio_nic_mac(const struct capio_nic *nic);

/* Whether a frame has arrived. Any thread may ask, at any time. */
bool capio_nic_pending(const struct capio_nic *nic);

/* Takes up to @room frames that have arrived, and returns how many. */
size_t capio_nic_receive(struct capio_nic *nic, struct capio_frame *frames,
			 size_t room);

/*
 * Sends frames in order, with short ones padded with zeros, and returns how many
 * it took: fewer than @count if the ring is full. The caller may then reuse them.
 */
size_t capio_nic_send(struct capio_nic *nic, const struct capio_frame *frames,
		      size_t count);

/* The rest have defaults. A driver replaces one by defining it. */

/* The role that the driver holds. By default, the last that was attached. */
struct capio *capio_nic_capio(const struct capio_nic *nic);

/* Installs a handler that wakes its process for a frame. By default, fails. */
struct capio_handler *capio_nic_install_handler(struct capio_nic *nic);

struct capio_nic_counters {
	uint64_t received;
	uint64_t receive_errors;
	uint64_t sent;
	uint64_t ring_full; /* sends that could not take every frame */
};

/* By default, what has passed through the next two, which the servers call. */
const struct capio_nic_counters *capio_nic_counters(
	const struct capio_nic *nic);

/* A driver with its own counters can make these aliases, and save a call. */
size_t capio_nic_receive_counted(struct capio_nic *nic,
				 struct capio_frame *frames, size_t room);
size_t capio_nic_send_counted(struct capio_nic *nic,
			      const struct capio_frame *frames, size_t count);

/*
 * Receiving in two steps, so that lwIP's answer can leave before the card gets
 * its descriptors back. By default the first does it all. A driver that defines
 * them keeps its own counters.
 */
bool capio_nic_take(struct capio_nic *nic, struct capio_frame *frame);
void capio_nic_refill(struct capio_nic *nic);

/*
 * With no copy, in the card's own buffers. A driver defines these four together
 * with the last two, or none of them. By default a frame is copied once each way.
 */

/*
 * Lends the next frame, if one has arrived: a pointer to exactly its bytes, which
 * can write them only if the role's slice can. The loan lasts until the next call
 * that receives or refills. Then the card may put another frame there, and the
 * pointer is not revoked. Call capio_nic_refill() after one frame, or a batch.
 */
bool capio_nic_borrow(struct capio_nic *nic, struct capio_span *packet);

/*
 * Gives exactly @size bytes of zeros, in which to write the next frame. Or else
 * errno says why not: ENOBUFS, the ring is full, so flush and try again; or
 * EMSGSIZE, that is past CAPIO_MAX_FRAME. The room is the caller's until the
 * next call that reserves, commits or sends. One that is not committed is dropped.
 */
bool capio_nic_reserve(struct capio_nic *nic, size_t size,
		       struct capio_span *room);

/* Queues the frame in the room that is reserved, if any, padded with zeros. */
void capio_nic_commit(struct capio_nic *nic);

/* Gives the card all that is queued. If false, it had no room: call this again. */
bool capio_nic_flush(struct capio_nic *nic);

#ifdef __cplusplus
}
#endif

#endif
