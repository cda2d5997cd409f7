// SPDX-License-Identifier: BSD-2-Clause
/* An e1000e driver with only the six functions that <capio/net.h> requires. */
#include <capio/devices/e1000e.h>
#include <capio/e1000e-calls.h>
#include <capio/net.h>
#include <errno.h>

#define DONE 1

struct capio_nic {
	struct capio *capio;
	uint64_t mac;
	size_t received, sent;
	const struct capio_slice *rdt, *rx_length, *rx_status, *rx_buffer;
	const struct capio_slice *tdt, *tx_length, *tx_command, *tx_status,
		*tx_buffer;
};

#define FIND(field, name)                  \
	(nic.field = capio_find(nic.capio, \
				&(struct capio_place)E1000E_##name##_PLACE))

struct capio_nic *capio_nic_open(const char *role)
{
	static struct capio_nic nic;

	nic.capio = capio_open("e1000e", role);
	if (nic.capio && FIND(rdt, RDT) && FIND(rx_length, RXD_LENGTH) &&
	    FIND(rx_status, RXD_STATUS) && FIND(rx_buffer, RX_BUFFER) &&
	    FIND(tdt, TDT) && FIND(tx_length, TXD_LENGTH) &&
	    FIND(tx_command, TXD_COMMAND) && FIND(tx_status, TXD_STATUS) &&
	    FIND(tx_buffer, TX_BUFFER) &&
	    !capio_call(nic.capio, E1000E_CALL_GET_MAC, 0, NULL, &nic.mac))
		return &nic;
	return NULL;
}

void capio_nic_close(struct capio_nic *nic)
{
	capio_detach(nic->capio);
}

const uint8_t *capio_nic_mac(const struct capio_nic *nic)
{
	return (const uint8_t *)&nic->mac;
}

#ifndef LACKS_PENDING
bool capio_nic_pending(const struct capio_nic *nic)
{
	size_t next = nic->received % nic->rx_status->info.count;

	return capio_read8(nic->rx_status, next) & DONE;
}
#endif

size_t capio_nic_receive(struct capio_nic *nic, struct capio_frame *frames,
			 size_t room)
{
	size_t count;

	for (count = 0; count < room; count++, nic->received++) {
		size_t at = nic->received % nic->rx_status->info.count;
		struct capio_frame *frame = &frames[count];

		if (!(capio_read8(nic->rx_status, at) & DONE))
			break;
		capio_acquire();
		frame->length = capio_read16(nic->rx_length, at);
		capio_copy_from(frame->data, &nic->rx_buffer->caps[at], 0,
				frame->length);
		capio_write8(nic->rx_status, at, 0);
		capio_release();
		capio_write32(nic->rdt, 0, at);
	}
	return count;
}

size_t capio_nic_send(struct capio_nic *nic, const struct capio_frame *frames,
		      size_t count)
{
	static const uint8_t zeros[CAPIO_MIN_FRAME];
	size_t size = nic->tx_status->info.count, taken;

	for (taken = 0; taken < count; taken++, nic->sent++) {
		size_t at = nic->sent % size, next = (at + 1) % size;
		const struct morello_cap *buffer = &nic->tx_buffer->caps[at];
		size_t length = frames[taken].length;

		if (nic->sent + 1 >= size &&
		    !(capio_read8(nic->tx_status, next) & DONE))
			break;
#ifndef LEAKS_PADDING
		capio_copy_to(buffer, 0, zeros, sizeof(zeros));
#endif
		capio_copy_to(buffer, 0, frames[taken].data, length);
		capio_write16(nic->tx_length, at,
			      length < sizeof(zeros) ? sizeof(zeros) : length);
		capio_write8(nic->tx_command, at,
			     E1000E_TXD_COMMAND_EOP | E1000E_TXD_COMMAND_IFCS |
				     E1000E_TXD_COMMAND_RS);
		capio_write8(nic->tx_status, at, 0);
		capio_release();
		capio_write32(nic->tdt, 0, next);
	}
	return taken;
}
