// SPDX-License-Identifier: BSD-2-Clause
/*
 * The baseline: UDP and TCP echo on the kernel's sockets. Each socket has a
 * thread that blocks on it, so an echo takes two system calls and no more.
 */
#include "../common/options.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define BUFFER_SIZE 65536

static bool start(void *(*serve)(void *), intptr_t fd)
{
	pthread_t thread;

	return !pthread_create(&thread, NULL, serve, (void *)fd) &&
	       !pthread_detach(thread);
}

static void *echo_datagrams(void *socket)
{
	int fd = (intptr_t)socket;
	char buffer[BUFFER_SIZE];

	for (;;) {
		struct sockaddr peer;
		socklen_t peer_size = sizeof(peer);
		ssize_t size = recvfrom(fd, buffer, sizeof(buffer), 0, &peer,
					&peer_size);

		if (size >= 0)
			sendto(fd, buffer, size, 0, &peer, peer_size);
	}
	return NULL;
}

static void *echo_stream(void *socket)
{
	int fd = (intptr_t)socket;
	char buffer[BUFFER_SIZE];
	ssize_t size;

	while ((size = recv(fd, buffer, sizeof(buffer), 0)) > 0 &&
	       send(fd, buffer, size, MSG_NOSIGNAL) == size)
		;
	close(fd);
	return NULL;
}

static void *accept_streams(void *listener)
{
	for (;;) {
		int fd = accept((intptr_t)listener, NULL, NULL);

		if (fd >= 0 && !start(echo_stream, fd))
			close(fd);
	}
	return NULL;
}

static int open_socket(int type, const struct options *options)
{
	struct sockaddr_in own = { .sin_family = AF_INET,
				   .sin_port = htons(options->port),
				   .sin_addr = {
					   inet_addr(options->address) } };
	int fd = socket(AF_INET, type, 0), on = 1;
	bool stream = type == SOCK_STREAM;

	/* Accepted connections inherit TCP_NODELAY. */
	if (fd < 0 ||
	    (stream &&
	     (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	      setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)))) ||
	    bind(fd, (struct sockaddr *)&own, sizeof(own)) ||
	    (stream && listen(fd, SOMAXCONN)))
		err(EXIT_FAILURE, "cannot listen on %s:%u", options->address,
		    options->port);
	return fd;
}

int main(int argc, char **argv)
{
	struct options options = parse_options(argc, argv, 0);
	sigset_t endings;
	int signal;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	if (!start(echo_datagrams, open_socket(SOCK_DGRAM, &options)) ||
	    !start(accept_streams, open_socket(SOCK_STREAM, &options)))
		errx(EXIT_FAILURE, "cannot start a thread");

	printf("echo-sockets: ready on %s:%u\n", options.address, options.port);
	fflush(stdout);
	sigwait(&endings, &signal);
	return EXIT_SUCCESS;
}
