// SPDX-License-Identifier: BSD-2-Clause
/*
 * Borrows STATUS, TDT and some memory from a child, which then revokes TDT.
 * Asks for one byte more of the memory, and spins for the audit. Given any
 * argument, the child unmaps the registers and maps them again instead.
 */
#include <capio/grant.h>
#include <sys/socket.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "must.h"

enum {
	STATUS,
	TDT,
	PART,
	LOANS
};

static struct capio_grant loans[LOANS], memory, wider;
static uint64_t tickets[LOANS];

static _Noreturn void lend(int channel, uint64_t borrower, bool remap)
{
	struct capio *card = capio_open("e1000e", "driver");
	char order;

	MUST(card);
	MUST(!capio_grant_slice(&loans[STATUS], card,
				capio_slice(card, "STATUS"), 0,
				CAPIO_ACCESS_RO));
	MUST(!capio_grant_slice(&loans[TDT], card, capio_slice(card, "TDT"), 0,
				CAPIO_ACCESS_RW));
	MUST(!capio_grant_create(&memory, 8192));
	MUST(!capio_grant_derive(&loans[PART], &memory, 4090, 11,
				 CAPIO_ACCESS_RW));
	for (int i = 0; i < LOANS; i++)
		MUST(!capio_grant_transfer(&loans[i], borrower, &tickets[i]));
	MUST(write(channel, tickets, sizeof(tickets)) > 0);
	while (read(channel, &order, 1) == 1) {
		if (remap)
			MUST(!capio_unmap(card, "bar0") &&
			     !capio_map(card, "bar0"));
		else
			MUST(!capio_grant_revoke(&loans[TDT]));
		MUST(write(channel, &order, 1) == 1);
	}
	exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
	uint64_t identity;
	int ends[2];

	(void)argv;
	MUST(!capio_grant_identity(&identity));
	MUST(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
	if (!fork()) {
		close(ends[0]);
		lend(ends[1], identity, argc > 1);
	}
	close(ends[1]);
	MUST(read(ends[0], tickets, sizeof(tickets)) > 0);
	for (int i = 0; i < LOANS; i++)
		MUST(!capio_grant_accept(&loans[i], tickets[i]));
	MUST(write(ends[0], "", 1) == 1 && read(ends[0], tickets, 1) == 1);
	capio_grant_derive(&wider, &loans[PART], 0, 12, CAPIO_ACCESS_RO);

	puts("ready");
	fflush(stdout);
	for (;;)
		;
}
