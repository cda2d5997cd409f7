// SPDX-License-Identifier: BSD-2-Clause
/* Slices, grants and buffers as C pointers, which only pure-capability C has. */
#include "support.h"

#include <capio/buffer.h>
#include <capio/grant.h>
#include <cheriintrin.h>

#define DATA_ONLY (MORELLO_PERM_GLOBAL | MORELLO_PERM_LOAD | MORELLO_PERM_STORE)

/* Hides an index from the optimiser, which may drop an access out of bounds. */
static volatile size_t zero;

TEST(a_slice_is_a_pointer_to_its_own_bytes)
{
	struct capio *card = open_card();
	const struct capio_slice *buffers = slice(card, "TX_BUFFER");
	volatile uint32_t *status = capio_pointer(slice(card, "STATUS"), 0);
	volatile char *buffer = capio_pointer(buffers, 3);

	CHECK(*status & E1000E_STATUS_LU);
	CHECK_EQUAL(FAULT_OF(*status = 0), SEGV_CAPPERMERR);
	strcpy((char *)buffer, "\x11\x22");
	CHECK_EQUAL(capio_read16(buffers, 3), 0x2211);
	CHECK_EQUAL(FAULT_OF(buffer[BUFFER_SIZE]), SEGV_CAPBOUNDSERR);
	CHECK_EQUAL(capio_detach(card), 0);
	CHECK_EQUAL(FAULT_OF(*status), SEGV_MAPERR);
}

TEST(an_index_past_a_slices_last_does_not_give_the_next_slice)
{
	const struct capio_slice *lengths = slice(open_card(), "TXD_LENGTH");
	size_t count = lengths->info.count;

	CHECK_EQUAL(FAULT_OF(capio_read8(lengths, count - 1)), 0);
	CHECK_EQUAL(FAULT_OF(capio_read8(lengths, count)), SEGV_CAPBOUNDSERR);
}

TEST(a_grant_is_a_pointer_until_it_is_revoked)
{
	struct capio_grant memory, part, copy;
	volatile char *text;

	CHECK(!capio_grant_create(&memory, 8192));
	CHECK(!capio_grant_derive(&part, &memory, 4094, 5, CAPIO_ACCESS_RO));
	strcpy((char *)capio_grant_pointer(&memory) + 4093, "<hello>");
	copy = part;
	text = capio_grant_pointer(&copy);
	CHECK(!memcmp((char *)text, "hello", 5));
	CHECK_EQUAL(FAULT_OF(text[zero + 5]), SEGV_CAPBOUNDSERR);
	CHECK_EQUAL(FAULT_OF(text[zero - 1]), SEGV_CAPBOUNDSERR);
	CHECK_EQUAL(FAULT_OF(*text = 0), SEGV_CAPPERMERR);
	CHECK(!capio_grant_revoke(&copy));
	CHECK_EQUAL(FAULT_OF(*text), SEGV_MAPERR);
}

TEST(a_buffer_is_a_pointer_to_its_page_while_it_is_held)
{
	struct capio_buffers *self = capio_buffers_join(NULL);
	struct capio_message messages[2];
	volatile char *page;

	CHECK(self && !capio_buffer_alloc(self, messages, 2));
	page = capio_buffer_pointer(self, messages);
	CHECK_EQUAL(cheri_perms_get(page), DATA_ONLY);
	page[CAPIO_BUFFER_SIZE - 1] = 7;
	CHECK_EQUAL(morello_load8(capio_buffer_cap(self, messages),
				  CAPIO_BUFFER_SIZE - 1),
		    7);
	CHECK_EQUAL(FAULT_OF(page[CAPIO_BUFFER_SIZE]), SEGV_CAPBOUNDSERR);
	CHECK(!capio_buffer_free(self, messages, 1));
	CHECK_EQUAL(FAULT_OF(*page), SEGV_MAPERR);
}

TEST(the_kernel_keeps_to_the_bounds_of_each_pointer_in_a_request)
{
	struct capio_buffers *self = capio_buffers_join(NULL);
	struct capio_message messages[2] = { 0 };
	static struct capio_grant grant;
	struct capio_grant *cut = cheri_bounds_set(&grant, sizeof(grant.cap));
	struct capio_grant *fixed = cheri_perms_clear(&grant, CHERI_PERM_STORE);

	CHECK(self);
	CHECK_EQUAL(
		ERROR_OF(capio_buffer_alloc(
			self, cheri_bounds_set(&messages[0], sizeof(*messages)),
			2)),
		EFAULT);
	CHECK(!messages[1].buffer && !messages[1].sender);
	CHECK_EQUAL(ERROR_OF(capio_grant_create(cut, 1)), EFAULT);
	CHECK_EQUAL(ERROR_OF(capio_grant_create(fixed, 1)), EFAULT);
	CHECK_EQUAL(ERROR_OF(capio_grant_create(cheri_tag_clear(&grant), 1)),
		    EFAULT);
	CHECK(!morello_tag(&grant.cap) && !morello_tag(&grant.handle));
	CHECK(!capio_grant_create(&grant, 1));
}

/* Under a manifest with page mappings. */
STEP(point_into_pages)
{
	struct capio *card = open_card();
	volatile uint32_t *status = capio_pointer(slice(card, "STATUS"), 0);

	CHECK_EQUAL(cheri_base_get(status),
		    capio_region(card, "bar0")->address);
	CHECK_EQUAL(cheri_length_get(status), E1000E_BAR0_SIZE);
	CHECK_EQUAL(cheri_perms_get(status), DATA_ONLY);
	CHECK(*status & E1000E_STATUS_LU);
}
