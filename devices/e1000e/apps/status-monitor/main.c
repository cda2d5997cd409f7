// SPDX-License-Identifier: BSD-2-Clause
/*
 * A monitor that may read the e1000e's STATUS, and nothing else. It has that
 * right from a role or from another monitor, and lends it to any that asks.
 *
 *	SIGUSR1	reads STATUS
 *	SIGUSR2	revokes the oldest loan that it has not revoked yet
 */
#include <capio/devices/e1000e.h>
#include <capio/grant.h>
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <apps/common/must.h>
#include <apps/common/rendezvous.h>

#define USAGE	    "usage: status-monitor NAME (--role ROLE | --from NAME)"
#define MAX_LOANS   64
#define PATIENCE_MS 5000

static struct capio_grant status, loans[MAX_LOANS];
static size_t lent, revoked;

static void take_from_role(const char *role)
{
	const struct capio_place place = E1000E_STATUS_PLACE;
	struct capio *card = capio_open("e1000e", role);
	const struct capio_slice *slice =
		card ? capio_find(card, &place) : NULL;

	must(slice &&
	     !capio_grant_slice(&status, card, slice, 0, CAPIO_ACCESS_RO));
}

static void borrow(const char *name)
{
	int lender = rendezvous_connect(name);
	uint64_t identity, ticket;

	must(lender >= 0 && !capio_grant_identity(&identity));
	if (send(lender, &identity, sizeof(identity), MSG_NOSIGNAL) < 0 ||
	    recv(lender, &ticket, sizeof(ticket), 0) != sizeof(ticket))
		errx(EXIT_FAILURE, "%s did not lend STATUS", name);
	must(!capio_grant_accept(&status, ticket));
	close(lender);
}

/* Each borrower's grant gets a parent of its own, to revoke it by. */
static int lend(int borrower)
{
	struct pollfd request = { .fd = borrower, .events = POLLIN };
	uint64_t identity, ticket;

	if (lent == MAX_LOANS)
		return capio_fail(EDQUOT, "it lends only %d times", MAX_LOANS);
	if (poll(&request, 1, PATIENCE_MS) != 1 ||
	    recv(borrower, &identity, sizeof(identity), 0) != sizeof(identity))
		return capio_fail(EPROTO, "a borrower did not say who it is");
	if (capio_grant_derive(&loans[lent], &status, 0, status.info.size,
			       CAPIO_ACCESS_RO))
		return -1;
	if (capio_grant_transfer(&loans[lent], identity, &ticket)) {
		capio_grant_revoke(&loans[lent]);
		return -1;
	}
	lent++;
	send(borrower, &ticket, sizeof(ticket), MSG_NOSIGNAL);
	return 0;
}

static void obey(int signals)
{
	struct signalfd_siginfo signal;
	uint32_t value;

	if (read(signals, &signal, sizeof(signal)) != sizeof(signal))
		err(EXIT_FAILURE, "signalfd");
	if (signal.ssi_signo == SIGUSR1) {
		if (capio_grant_read(&status, 0, &value, sizeof(value)))
			puts(capio_error());
		else
			printf("STATUS is 0x%08x\n", value);
	} else if (revoked == lent) {
		puts("there is no loan");
	} else {
		puts(capio_grant_revoke(&loans[revoked++]) ?
			     capio_error() :
			     "a loan has ended");
	}
}

int main(int argc, char **argv)
{
	struct pollfd orders[] = { { .events = POLLIN }, { .events = POLLIN } };
	struct pollfd *signals = &orders[0], *borrowers = &orders[1];
	sigset_t mask;

	if (argc == 4 && !strcmp(argv[2], "--role"))
		take_from_role(argv[3]);
	else if (argc == 4 && !strcmp(argv[2], "--from"))
		borrow(argv[3]);
	else
		errx(EXIT_FAILURE, USAGE);

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	sigaddset(&mask, SIGUSR2);
	signals->fd = signalfd(-1, &mask, 0);
	if (signals->fd < 0 || sigprocmask(SIG_BLOCK, &mask, NULL))
		err(EXIT_FAILURE, "signalfd");
	borrowers->fd = rendezvous_listen(argv[1]);
	must(borrowers->fd >= 0);
	setlinebuf(stdout);
	puts("status-monitor: ready");

	while (poll(orders, 2, -1) > 0) {
		if (signals->revents)
			obey(signals->fd);
		if (borrowers->revents) {
			int borrower = accept(borrowers->fd, NULL, NULL);

			if (lend(borrower))
				warnx("%s", capio_error());
			close(borrower);
		}
	}
	err(EXIT_FAILURE, "poll");
}
