// SPDX-License-Identifier: BSD-2-Clause
/* The guest's halves of the tests in host-harness/tests/slicer. */
#include "support.h"

#include <sys/mman.h>
#include <sys/ptrace.h>

#define END_OF_FRAME                                        \
	(E1000E_TXD_COMMAND_EOP | E1000E_TXD_COMMAND_IFCS | \
	 E1000E_TXD_COMMAND_RS)

static void fill(const struct morello_cap *buffer, uint8_t byte)
{
	uint8_t bytes[BUFFER_SIZE];

	memset(bytes, byte, sizeof(bytes));
	capio_copy_to(buffer, 0, bytes, sizeof(bytes));
}

static void post(const struct capio *card, uint32_t descriptor, uint16_t length,
		 uint8_t command)
{
	capio_write16(slice(card, "TXD_LENGTH"), descriptor, length);
	capio_write8(slice(card, "TXD_COMMAND"), descriptor, command);
	capio_release();
	capio_write32(slice(card, "TDT"), 0, descriptor + 1);
}

static void print_hex(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		printf("%02x", bytes[i]);
	putchar('\n');
}

/* Lists a role's capabilities, and holds the role until the host has looked. */
STEP(hold)
{
	struct capio *card = open_as(test_arguments[0]);

	for (size_t i = 0; i < card->slice_count; i++) {
		const struct capio_slice *granted = &card->slices[i];
		const struct capio_region *region =
			&card->regions[granted->info.region];

		for (size_t k = 0; k < granted->info.count; k++) {
			const struct morello_cap *cap = &granted->caps[k];

			printf("%s %s %lu %lu %s\n", granted->info.name,
			       region->info.name,
			       morello_base(cap) - (uint64_t)region->address,
			       morello_length(cap),
			       morello_perms(cap) & MORELLO_PERM_STORE ? "rw" :
									 "ro");
		}
	}
	wait_for_host();
	printf("fault %d\n", FAULT_OF(capio_read32(&card->slices[0], 0)));
}

STEP(dirty_then_detach)
{
	struct capio *card = open_card();

	fill(&slice(card, "TX_BUFFER")->caps[0], 0x77);
	puts("ready");
	while (!capio_read8(slice(card, "RXD_STATUS"), 0))
		;
	wait_for_host();
	CHECK_EQUAL(capio_detach(card), 0);
	wait_for_host();
}

/* Prints the first frame that arrives after the host has resumed us. */
STEP(first_frame)
{
	struct e1000e *nic = open_driver();
	struct e1000e_frame frame;

	wait_for_host();
	while (!e1000e_receive(nic, &frame, 1))
		;
	print_hex(frame.data, frame.length);
}

STEP(leave_unfinished_frame)
{
	struct capio *card = open_card();

	fill(&slice(card, "TX_BUFFER")->caps[0], 0x77);
	post(card, 0, 100, E1000E_TXD_COMMAND_RS);
}

STEP(redirect_tx)
{
	struct capio *card = open_card();
	const struct morello_cap *buffers = slice(card, "TX_BUFFER")->caps;

	fill(&buffers[0], 0x11);
	fill(&buffers[9], 0x99);
	CHECK_EQUAL(capio_call(card, E1000E_CALL_SET_TX_BUFFER, 0, &buffers[9],
			       NULL),
		    0);
	post(card, 0, 100, END_OF_FRAME);
}

/* Points the last RX descriptor at a TX buffer, and prints what lands there. */
STEP(redirect_rx)
{
	struct e1000e *nic = open_driver();
	struct capio *card = e1000e_capio(nic);
	const struct morello_cap *buffer = &slice(card, "TX_BUFFER")->caps[9];
	struct e1000e_frame frame;

	CHECK_EQUAL(
		capio_call(card, E1000E_CALL_SET_RX_BUFFER, 63, buffer, NULL),
		0);
	puts("ready");
	for (size_t count = 0; count < 64;)
		count += e1000e_receive(nic, &frame, 1);
	capio_copy_from(frame.data, buffer, 0, frame.length);
	print_hex(frame.data, frame.length);
}

/* Sends as many bytes as the argument says from the last buffer. */
STEP(overread)
{
	struct capio *card = open_card();
	const struct morello_cap *last = &slice(card, "TX_BUFFER")->caps[63];

	fill(last, 0x99);
	CHECK_EQUAL(capio_call(card, E1000E_CALL_SET_TX_BUFFER, 0, last, NULL),
		    0);
	post(card, 0, atoi(test_arguments[0]), END_OF_FRAME);
	wait_for_host();
}

static void make_frame(struct e1000e_frame *frame, uint8_t byte,
		       uint16_t length)
{
	memset(frame->data, byte, sizeof(frame->data));
	frame->length = length;
}

/* Dirties every buffer with a long frame, then sends a short one. */
STEP(short_after_long)
{
	struct e1000e *nic = open_driver();
	struct e1000e_frame frame;

	make_frame(&frame, 0xee, E1000E_MAX_FRAME + 1);
	CHECK_EQUAL(e1000e_send(nic, &frame, 1), 0);
	CHECK_EQUAL(errno, EMSGSIZE);
	frame.length = 100;
	for (size_t i = 0; i < 64; i++)
		CHECK_EQUAL(e1000e_send(nic, &frame, 1), 1);
	make_frame(&frame, 0x55, 20);
	CHECK_EQUAL(e1000e_send(nic, &frame, 1), 1);
}

/* Under page mappings a driver can halt the card, and so fill its ring. */
STEP(fill_halted_ring)
{
	static struct e1000e_frame frames[100];
	struct e1000e *nic = open_driver();
	uintptr_t bar = capio_region(e1000e_capio(nic), "bar0")->address;
	volatile uint32_t *tctl = (uint32_t *)(bar + E1000E_TCTL);

	for (size_t i = 0; i < 100; i++)
		make_frame(&frames[i], i, 60);
	*tctl &= ~E1000E_TCTL_EN;
	CHECK_EQUAL(e1000e_send(nic, frames, 100), 63);
	CHECK_EQUAL(e1000e_send(nic, frames + 63, 37), 0);
	CHECK_EQUAL(errno, ENOBUFS);
	CHECK_EQUAL(e1000e_counters(nic)->ring_full, 2);
	*tctl |= E1000E_TCTL_EN;
	CHECK_EQUAL(e1000e_send(nic, frames + 63, 37), 37);
}

STEP(pages_are_ordinary_until_revoked)
{
	struct capio *card = open_card();
	char *bar = (char *)capio_region(card, "bar0")->address;
	volatile uint32_t *ims = (uint32_t *)(bar + E1000E_IMS);

	CHECK_EQUAL(card->mapping, CAPIO_MAPPING_PAGES);
	*ims = 4;
	CHECK_EQUAL(*ims, 4);
	CHECK_EQUAL(capio_detach(card), 0);
	CHECK_EQUAL(FAULT_OF(*ims), SEGV_MAPERR);

	/* This would map the same file again, and needs no descriptor. */
	CHECK_EQUAL(ERROR_OF(remap_file_pages(bar, E1000E_BAR0_SIZE, 0, 0, 0)),
		    PURECAP ? ENOSYS : EACCES);
	CHECK_EQUAL(FAULT_OF(*ims), SEGV_MAPERR);
}

static void use_parents_token(void *argument)
{
	struct capio *parents = argument, *own = open_as("sender");

	CHECK_EQUAL(ERROR_OF(capio_unmap(parents, "bar0")), EPERM);
	morello_copy(&own->regions[0].handle, &parents->regions[0].handle);
	CHECK_EQUAL(ERROR_OF(capio_unmap(own, "bar0")), EINVAL);
}

STEP(roles_keep_apart)
{
	struct capio *monitor = open_as("monitor");

	CHECK_EQUAL(ERROR_OF(capio_map(monitor, "tx-ring")), EACCES);
	CHECK_EQUAL(ERROR_OF(capio_call(monitor, E1000E_CALL_SET_TX_BUFFER, 0,
					NULL, NULL)),
		    EACCES);
	CHECK_EQUAL(in_child(use_parents_token, monitor), 0);
	CHECK(capio_read32(slice(monitor, "STATUS"), 0) & E1000E_STATUS_LU);
}

/* Runs a program, and prints a line as it enters or leaves each system call. */
STEP(show_system_calls)
{
	pid_t child = fork();
	int status;

	if (!child) {
		CHECK_EQUAL(ptrace(PTRACE_TRACEME, 0, NULL, NULL), 0);
		execvp(test_arguments[0], test_arguments);
		_exit(EXIT_FAILURE);
	}
	printf("%d\n", child);
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		long signal = WSTOPSIG(status);

		if (signal == SIGTRAP) {
			puts("system call");
			signal = 0;
		}
		CHECK_EQUAL(ptrace(PTRACE_SYSCALL, child, NULL, signal), 0);
	}
}
