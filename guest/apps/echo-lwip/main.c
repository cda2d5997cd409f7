// SPDX-License-Identifier: BSD-2-Clause
/* A UDP and TCP echo server on lwIP. Once ready, it makes no system call. */
#include "../common/options.h"
#include "tcp.h"

#include <capio/lwip.h>
#include <err.h>
#include <lwip/udp.h>
#include <signal.h>

static volatile sig_atomic_t stopping;

static void stop(int signal)
{
	(void)signal;
	stopping = true;
}

/* The answer's headers take the place of the question's. */
static void answer(void *unused, struct udp_pcb *pcb, struct pbuf *datagram,
		   const ip_addr_t *address, u16_t port)
{
	(void)unused;
	udp_sendto(pcb, datagram, address, port);
	pbuf_free(datagram);
}

static bool echo_udp(uint16_t port)
{
	struct udp_pcb *pcb = udp_new();

	if (!pcb || udp_bind(pcb, IP_ANY_TYPE, port) != ERR_OK)
		return false;
	udp_recv(pcb, answer, NULL);
	return true;
}

int main(int argc, char **argv)
{
	struct options options = parse_options(argc, argv, TAKES_ROLE);

	if (lwip_port_open(options.role, options.address))
		errx(EXIT_FAILURE, "%s", capio_error());
	if (!echo_udp(options.port) || !echo_tcp(options.port))
		errx(EXIT_FAILURE, "cannot listen on port %u", options.port);
	signal(SIGINT, stop);
	signal(SIGTERM, stop);

	printf("echo-lwip: ready on %s:%u\n", options.address, options.port);
	fflush(stdout);
	while (!stopping) {
		if (lwip_port_due())
			lwip_port_poll();
		else
			capio_relax();
	}
	printf("echo-lwip: ");
	lwip_port_report(stdout);
	return EXIT_SUCCESS;
}
