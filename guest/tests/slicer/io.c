// SPDX-License-Identifier: BSD-2-Clause
/* <capio/io.h>, and the loops beneath it. */
#include "support.h"

#include <arpa/inet.h>

struct record {
	uint8_t byte;
	uint16_t half;
	uint32_t word;
	uint64_t wide;
	int8_t negative;
	uint16_t far[300];
} __attribute__((packed));

TEST(a_pointer_to_const_binds_to_what_may_only_be_read)
{
	struct capio *card = open_card();
	CAPIO_IO(const volatile uint32_t) to_read;
	CAPIO_IO(volatile uint32_t) to_write;

	CHECK_EQUAL(capio_bind(card, to_read, E1000E_STATUS_PLACE), 0);
	CHECK(capio_get(to_read) & E1000E_STATUS_LU);
	CHECK_EQUAL(ERROR_OF(capio_bind(card, to_write, E1000E_STATUS_PLACE)),
		    EACCES);
	CHECK_EQUAL(ERROR_OF(capio_bind(card, to_read, E1000E_IMS_PLACE)),
		    ENOENT);
	capio_io_assign(to_write, to_read);
	CHECK_EQUAL(FAULT_OF(capio_set(to_write, 0)), SEGV_CAPPERMERR);
	CHECK_EQUAL(FAULT_OF(capio_get_at(to_read, [1])), SEGV_CAPBOUNDSERR);
}

TEST(each_access_has_its_members_size_and_place)
{
	struct record expected = { 0x81,       0x8202,
				   0x83030303, 0x8404040404040404,
				   -5,	       { [7] = 7, [299] = 0x8606 } };
	struct record found;
	CAPIO_IO(struct record) p;
	volatile size_t seven = 7;

	CHECK_EQUAL(capio_bind(open_card(), p, E1000E_TX_BUFFER_PLACE), 0);
	/* Last to first, so that a store that is too wide shows. */
	capio_set_at(p, ->far[299], expected.far[299]);
	capio_set_at(p, ->far[seven], 7);
	capio_set_at(p, ->negative, expected.negative);
	capio_set_at(p, ->wide, expected.wide);
	capio_set_at(p, ->word, expected.word);
	capio_set_at(p, ->half, expected.half);
	capio_set_at(p, ->byte, expected.byte);
	capio_io_read(&found, p, 0, sizeof(found));
	CHECK(!memcmp(&found, &expected, sizeof(found)));

	CHECK_EQUAL(capio_get_at(p, ->byte), expected.byte);
	CHECK_EQUAL(capio_get_at(p, ->half), expected.half);
	CHECK_EQUAL(capio_get_at(p, ->word), expected.word);
	CHECK_EQUAL(capio_get_at(p, ->wide), expected.wide);
	CHECK_EQUAL(capio_get_at(p, ->negative), -5);
	CHECK_EQUAL(capio_get_at(p, ->far[seven]), 7);
	CHECK_EQUAL(capio_get_at(p, ->far[299]), expected.far[299]);
}

/* RFC 1071, a byte at a time. */
static uint16_t slow_checksum(const uint8_t *bytes, size_t size)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < size; i++)
		sum += i % 2 ? bytes[i] : bytes[i] << 8;
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return htons(sum);
}

/* Each run fills its bounds, so a byte too many is a fault. */
TEST(runs_of_bytes_are_copied_summed_and_zeroed_exactly)
{
	struct capio *card = open_card();
	uint8_t data[BUFFER_SIZE], found[BUFFER_SIZE];
	CAPIO_IO(uint8_t) buffers[2], from, to;

	CHECK_EQUAL(capio_bind_each(card, buffers, 2, , E1000E_TX_BUFFER_PLACE),
		    0);
	for (size_t size = 0; size < 900; size++) {
		for (size_t i = 0; i < size; i++)
			data[i] = size % 3 ? rand() : 0xff;
		capio_io_offset(from, buffers[0], size % 17);
		capio_io_offset(to, buffers[1], size % 13);
		capio_io_bound(from, from, size);
		capio_io_bound(to, to, size);

		capio_io_write(from, 0, data, size);
		capio_io_copy(to, 0, from, 0, size);
		capio_io_read(found, to, 0, size);
		CHECK(!memcmp(found, data, size));
		CHECK_EQUAL(capio_io_checksum(to, 0, size),
			    slow_checksum(data, size));
		CHECK_EQUAL(capio_checksum(data, size),
			    slow_checksum(data, size));

		capio_io_zero(to, 0, size);
		capio_io_read(found, to, 0, size);
		memset(data, 0, size);
		CHECK(!memcmp(found, data, size));
	}
	CHECK_EQUAL(FAULT_OF(capio_io_zero(to, 0, 900)), SEGV_CAPBOUNDSERR);
	CHECK_EQUAL(FAULT_OF(capio_io_checksum(to, 0, 900)), SEGV_CAPBOUNDSERR);
}

TEST(a_copy_of_bytes_carries_no_tag)
{
	struct morello_cap slots[8], copies[8];
	CAPIO_IO(struct morello_cap) from, to;

	for (size_t i = 0; i < 8; i++)
		morello_get_pcc(&slots[i]);
	capio_io_from_memory(from, slots, sizeof(slots));
	capio_io_from_memory(to, copies, sizeof(copies));
	for (size_t count = 1; count <= 8; count++) {
		capio_io_copy(to, 0, from, 0, count * sizeof(*slots));
		CHECK(!memcmp(copies, slots, count * sizeof(*slots)));
		for (size_t i = 0; i < count; i++)
			CHECK(morello_tag(&slots[i]) &&
			      !morello_tag(&copies[i]));
	}
}
