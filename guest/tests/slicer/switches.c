// SPDX-License-Identifier: BSD-2-Clause
/*
 * One probe a defence. Each is built to get past that defence alone, and says
 * whether it did.
 */
#include "support.h"

static int ask(const struct capio *card)
{
	return ERROR_OF(capio_call(card, E1000E_CALL_GET_MAC, 0, NULL, NULL));
}

static int set_tx(const struct capio *card, const struct morello_cap *buffer)
{
	return ERROR_OF(
		capio_call(card, E1000E_CALL_SET_TX_BUFFER, 0, buffer, NULL));
}

static void keep_only_address(struct morello_cap *cap)
{
	uint64_t address = morello_address(cap);

	memset(cap, 0, sizeof(*cap));
	memcpy(cap, &address, sizeof(address));
}

static bool past_seal(void)
{
	struct capio *card = open_card();

	keep_only_address(&card->token);
	keep_only_address(&card->regions[E1000E_REGION_BAR0].handle);
	return !capio_unmap(card, "bar0");
}

static void exit_with_answer(void *card)
{
	_exit(ask(card));
}

static bool past_owner(void)
{
	return !in_child(exit_with_answer, open_card());
}

static bool past_serial(void)
{
	struct capio *card = open_card();
	struct morello_cap stale;

	morello_copy(&stale, &card->token);
	CHECK_EQUAL(capio_detach(card), 0);
	card = open_card();
	morello_copy(&card->token, &stale);
	return !ask(card);
}

static void exit_with_attach(void *unused)
{
	(void)unused;
	_exit(ERROR_OF_POINTER(capio_attach("e1000e", "driver")));
}

static bool past_exclusive(void)
{
	struct capio *card = open_card();

	return !in_child(exit_with_attach, NULL) && ask(card) == EPERM;
}

static bool past_buffer(void)
{
	struct capio *card = open_card();
	const struct capio_region *ring = capio_region(card, "rx-ring");
	uint64_t last_byte = ring->address + ring->info.size - 1;
	struct morello_cap forged = { 0 };

	memcpy(&forged, &last_byte, sizeof(last_byte));
	return !set_tx(card, &forged);
}

static bool past_revocation(void)
{
	struct capio *card = open_card();
	struct morello_cap buffer, status;

	morello_copy(&buffer, slice(card, "TX_BUFFER")->caps);
	morello_copy(&status, slice(card, "STATUS")->caps);
	CHECK_EQUAL(capio_unmap(card, "tx-buffers"), 0);
	if (set_tx(card, &buffer))
		return false;
	CHECK_EQUAL(capio_detach(card), 0);
	return !FAULT_OF(morello_load8(&buffer, 0)) &&
	       !FAULT_OF(morello_load32(&status, 0));
}

static bool past_scrub(void)
{
	struct capio *card = open_card();

	capio_write8(slice(card, "TX_BUFFER"), 5, 0x77);
	CHECK_EQUAL(capio_detach(card), 0);
	return capio_read8(slice(open_card(), "TX_BUFFER"), 5) == 0x77;
}

static const struct probe {
	const char *defence;
	bool (*gets_past)(void);
} probes[] = {
	{ "seal", past_seal },	   { "owner", past_owner },
	{ "serial", past_serial }, { "exclusive", past_exclusive },
	{ "buffer", past_buffer }, { "revocation", past_revocation },
	{ "scrub", past_scrub },
};

static void run_probe(void *argument)
{
	const struct probe *probe = argument;

	if (probe->gets_past())
		puts(probe->defence);
}

/* Prints the defences that give way. */
STEP(probe_defences)
{
	for (size_t i = 0; i < sizeof(probes) / sizeof(*probes); i++)
		CHECK_EQUAL(in_child(run_probe, (void *)&probes[i]), 0);
}
