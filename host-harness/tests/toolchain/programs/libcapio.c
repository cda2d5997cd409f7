// SPDX-License-Identifier: BSD-2-Clause
/* libcapio in pure-capability C. Each case gets the driver's role. */
#include <capio/buffer.h>
#include <capio/devices/e1000e.h>
#include <capio/grant.h>
#include <capio/interrupt.h>
#include <capio/packet.h>
#include <capio/test.h>
#include <cheriintrin.h>
#include <string.h>

#include "check.h"

CAPIO_EMBED_HANDLER(handler, "acknowledge.o");

static void pointers(struct capio *nic)
{
	static const struct capio_place tail = E1000E_TDT_PLACE;
	const struct capio_slice *status = capio_slice(nic, "STATUS");
	volatile uint32_t *word = capio_pointer(status, 0);
	char *buffer = capio_pointer(capio_slice(nic, "TX_BUFFER"), 3);

	CHECK_EQUAL(*word, capio_read32(status, 0));
	CHECK_EQUAL(cheri_length_get(word), 4);
	CHECK(!(cheri_perms_get(word) & MORELLO_PERM_STORE));
	CHECK_EQUAL(cheri_length_get(buffer), 2048);
	CHECK_EQUAL((ptraddr_t)buffer,
		    capio_region(nic, "tx-buffers")->address + 3 * 2048);
	CHECK_EQUAL(cheri_length_get(capio_pointer(capio_find(nic, &tail), 0)),
		    4);
}

static void pages(struct capio *nic)
{
	const struct capio_region *bar = capio_region(nic, "bar0");
	char *status = capio_pointer(capio_slice(nic, "STATUS"), 0);

	CHECK_EQUAL(cheri_base_get(status), bar->address);
	CHECK_EQUAL(cheri_offset_get(status), E1000E_STATUS);
	CHECK_EQUAL(cheri_length_get(status), bar->info.size);
}

static void copies(struct capio *nic)
{
	const struct capio_slice *buffers = capio_slice(nic, "TX_BUFFER");
	struct {
		void *pointer;
		char text[27];
	} sent = { nic, "abcdefghijklmnopqrstuvwxyz" }, received;
	struct morello_cap packet;

	capio_copy_to(&buffers->caps[1], 16, &sent, 43);
	CHECK(!strcmp((char *)capio_pointer(buffers, 1) + 32, sent.text));
	capio_copy_from(&received, &buffers->caps[1], 16, 43);
	CHECK(!memcmp(&sent, &received, 43) &&
	      !cheri_tag_get(received.pointer));

	CHECK(capio_packet(&packet, sent.text, 5, CAPIO_READ));
	CHECK(capio_packet_allows(&packet, 5, CAPIO_READ));
	CHECK(!capio_packet_allows(&packet, 5, CAPIO_WRITE));
	CHECK(!capio_packet(&packet, sent.text, 100, CAPIO_READ));
}

static void grants(struct capio *nic)
{
	struct capio_grant whole, part, slice;
	char text[4];

	CHECK(!capio_grant_create(&whole, 4096));
	CHECK(!capio_grant_derive(&part, &whole, 100, 4, CAPIO_ACCESS_RO));
	CHECK(!capio_grant_write(&whole, 100, "abc", 4));
	CHECK(!capio_grant_read(&part, 0, text, 4) && !strcmp(text, "abc"));
	CHECK(!capio_grant_check(&part) && !capio_grant_revoke(&whole));
	CHECK(capio_grant_read(&part, 0, text, 4) && capio_grant_check(&part));

	CHECK(!capio_grant_slice(&slice, nic, capio_slice(nic, "STATUS"), 0,
				 CAPIO_ACCESS_RO));
	CHECK_EQUAL(morello_length(&slice.cap), 4);
}

static void send_hello(uint32_t receiver)
{
	struct capio_buffers *self = capio_buffers_join(NULL);
	struct capio_message message;

	CHECK(self && !capio_buffer_alloc(self, &message, 1));
	message.length = sizeof("hello");
	capio_copy_to(capio_buffer_cap(self, &message), 0, "hello",
		      message.length);
	_exit(capio_buffer_send(self, receiver, &message, 1));
}

static void buffers(struct capio *nic)
{
	struct capio_buffers *self = capio_buffers_join("receiver");
	struct capio_message message;
	char text[6];

	CHECK(self);
	if (!fork())
		send_hello(self->id);
	CHECK(!capio_buffer_wait(self, -1));
	CHECK_EQUAL(capio_buffer_receive(self, &message, 1), 1);
	capio_copy_from(text, capio_buffer_cap(self, &message), 0,
			message.length);
	CHECK(!strcmp(text, "hello") && !capio_buffers_leave(self));
}

static void interrupts(struct capio *nic)
{
	struct capio_handler *installed =
		capio_install_handler(nic, &handler, "ICR", NULL);

	CHECK(installed);
	capio_remove_handler(installed);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(struct capio *);
	} cases[] = {
		{ "pointers", pointers }, { "pages", pages },
		{ "copies", copies },	  { "grants", grants },
		{ "buffers", buffers },	  { "interrupts", interrupts },
	};
	struct capio *nic = capio_open("e1000e", CAPIO_DEFAULT_ROLE);
	size_t chosen = 0;

	CHECK(nic);
	while (strcmp(cases[chosen].name, argv[argc - 1]))
		chosen++;
	capio_ready();
	cases[chosen].run(nic);
	return capio_detach(nic);
}
