/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The privileged operations of the e1000e stub, for CAPIO_IOC_CALL. */
#ifndef CAPIO_E1000E_CALLS_H
#define CAPIO_E1000E_CALLS_H

enum e1000e_call {
	/* The result is the MAC address, with its first byte lowest. */
	E1000E_CALL_GET_MAC,

	/*
	 * Point descriptor number `argument` at the 2,048 bytes that start at
	 * the address of the capability `buffer`.
	 *
	 * The card reads a TX buffer, so the capability must allow loads, and
	 * lie in that queue's own buffers (tx-buffers, or tx1-buffers for TX1),
	 * whose padding absorbs an over-long length. The card writes an RX
	 * buffer, so the capability must allow stores; it may lie in the buffers
	 * of any queue that the role drives.
	 *
	 * EFAULT: untagged, sealed, or not in a live window of such a region.
	 * EACCES: the capability lacks the permission, or the role does not
	 *	   drive that queue.
	 * EMSGSIZE: its bounds do not cover a whole buffer.
	 * EINVAL: no such descriptor.
	 * EBUSY: the descriptor is the card's, between head and tail.
	 */
	E1000E_CALL_SET_TX_BUFFER,
	E1000E_CALL_SET_RX_BUFFER,
	E1000E_CALL_SET_TX1_BUFFER,

	/*
	 * The result is the address by which the card knows the byte that the
	 * capability `buffer` points at. A region is contiguous to the card.
	 *
	 * This is for a role that may write the addresses in a ring, under a
	 * manifest with `iommu = true`. The stub leaves those addresses zero,
	 * and gives the card no receive descriptor until RDT is written.
	 *
	 * EFAULT: not in the buffers of a queue that the role drives.
	 * EOPNOTSUPP: the stub fills in that queue's addresses.
	 * EACCES, EMSGSIZE: the capability cannot load that byte.
	 */
	E1000E_CALL_GET_ADDRESS,
};

#endif
