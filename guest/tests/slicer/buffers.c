// SPDX-License-Identifier: BSD-2-Clause
/* The copy loops, and the call that points a descriptor at another buffer. */
#include "support.h"

#include <capio/packet.h>

/* After attach the card owns every RX descriptor but the last. */
#define FREE_RX_DESCRIPTOR 63

static int set_tx(const struct capio *card, uint32_t descriptor,
		  const struct morello_cap *buffer)
{
	return ERROR_OF(capio_call(card, E1000E_CALL_SET_TX_BUFFER, descriptor,
				   buffer, NULL));
}

static int set_rx(const struct capio *card, uint32_t descriptor,
		  const struct morello_cap *buffer)
{
	return ERROR_OF(capio_call(card, E1000E_CALL_SET_RX_BUFFER, descriptor,
				   buffer, NULL));
}

TEST(the_buffer_call_checks_the_capability)
{
	struct capio *card = open_card();
	const struct morello_cap *good = &slice(card, "TX_BUFFER")->caps[9];
	struct morello_cap bad;

	CHECK_EQUAL(set_tx(card, 0, good), 0);
	CHECK_EQUAL(set_tx(card, 0, NULL), EFAULT);
	copy_bits(&bad, good);
	CHECK_EQUAL(set_tx(card, 0, &bad), EFAULT);
	seal_as_sentry(&bad, good);
	CHECK(morello_tag(&bad));
	CHECK_EQUAL(set_tx(card, 0, &bad), EFAULT);

	morello_set_bounds(&bad, good, BUFFER_SIZE - 1);
	CHECK_EQUAL(set_tx(card, 0, &bad), EMSGSIZE);
	morello_set_address(&bad, good, morello_base(good) + 1);
	CHECK_EQUAL(set_tx(card, 0, &bad), EMSGSIZE);
	morello_set_address(&bad, good, morello_base(good) - 1);
	CHECK_EQUAL(set_tx(card, 0, &bad), EMSGSIZE);

	morello_clear_perms(&bad, good, MORELLO_PERM_LOAD);
	CHECK_EQUAL(set_tx(card, 0, &bad), EACCES);
	morello_clear_perms(&bad, good, MORELLO_PERM_STORE);
	CHECK_EQUAL(set_tx(card, 0, &bad), 0);
	CHECK_EQUAL(set_rx(card, FREE_RX_DESCRIPTOR, &bad), EACCES);
}

TEST(the_buffer_call_takes_only_the_mapped_arena)
{
	static char own_memory[BUFFER_SIZE];
	struct capio *card = open_card();
	struct morello_cap buffer;

	CHECK(capio_packet(&buffer, own_memory, sizeof(own_memory),
			   CAPIO_READ | CAPIO_WRITE));
	CHECK_EQUAL(set_tx(card, 0, &buffer), EFAULT);
	CHECK_EQUAL(set_rx(card, FREE_RX_DESCRIPTOR, &buffer), EFAULT);

	/* Nothing pads the RX buffers against an over-read. */
	CHECK_EQUAL(set_tx(card, 0, slice(card, "RX_BUFFER")->caps), EFAULT);

	morello_copy(&buffer, slice(card, "TX_BUFFER")->caps);
	CHECK_EQUAL(capio_unmap(card, "tx-buffers"), 0);
	CHECK_EQUAL(set_tx(card, 0, &buffer), EFAULT);
	CHECK_EQUAL(capio_map(card, "tx-buffers"), 0);
	CHECK_EQUAL(set_tx(card, 0, &buffer), EFAULT);
}

TEST(the_buffer_call_checks_the_descriptor)
{
	struct capio *card = open_card();
	const struct morello_cap *buffer = slice(card, "TX_BUFFER")->caps;

	CHECK_EQUAL(set_tx(card, 63, buffer), 0);
	CHECK_EQUAL(set_tx(card, 64, buffer), EINVAL);
	CHECK_EQUAL(set_rx(card, 0, buffer), EBUSY);
	CHECK_EQUAL(set_rx(card, FREE_RX_DESCRIPTOR - 1, buffer), EBUSY);
	CHECK_EQUAL(set_rx(card, FREE_RX_DESCRIPTOR, buffer), 0);
	CHECK_EQUAL(ERROR_OF(capio_call(card, 99, 0, NULL, NULL)), EOPNOTSUPP);
}

/* Bounds that fit exactly make a stray access to the buffer a fault. */
static void check_copy(const struct morello_cap *buffer, size_t offset,
		       size_t size)
{
	uint8_t in[BUFFER_SIZE], out[BUFFER_SIZE + 2];
	struct morello_cap exact;

	CHECK(morello_derive(&exact, buffer, morello_base(buffer) + offset,
			     size, MORELLO_PERM_ALL));
	morello_set_address(&exact, &exact, morello_base(buffer));
	for (size_t i = 0; i < size; i++)
		in[i] = rand();
	capio_copy_to(&exact, offset, in, size);
	for (size_t i = 0; i < size; i++)
		CHECK_EQUAL(morello_load8(buffer, offset + i), in[i]);

	memset(out, 0xa5, sizeof(out));
	capio_copy_from(out + 1, &exact, offset, size);
	CHECK(!memcmp(out + 1, in, size));
	CHECK(out[0] == 0xa5 && out[size + 1] == 0xa5);
}

TEST(copies_move_exactly_their_bytes)
{
	const struct morello_cap *buffer =
		slice(open_card(), "TX_BUFFER")->caps;
	uint8_t data[BUFFER_SIZE + 1] = { 0 };

	for (size_t size = 0; size <= 600; size++)
		check_copy(buffer, size % 17, size);
	check_copy(buffer, 0, BUFFER_SIZE);
	CHECK_EQUAL(FAULT_OF(capio_copy_to(buffer, 0, data, sizeof(data))),
		    SEGV_CAPBOUNDSERR);
	CHECK_EQUAL(FAULT_OF(capio_copy_from(data, buffer, 1, BUFFER_SIZE)),
		    SEGV_CAPBOUNDSERR);
}
