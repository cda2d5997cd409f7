// SPDX-License-Identifier: BSD-2-Clause
/* Does what its argument says. One program, so one boot serves all tests. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <capio/capio.h>
#include <err.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGE_PIPE (1 << 20)

static pthread_t main_thread;

static const struct capio_slice *slice(const char *name)
{
	static struct capio *nic;

	nic = nic ?: capio_open("e1000e", "driver");
	if (!nic)
		errx(1, "%s", capio_error());
	return capio_slice(nic, name);
}

static void read_status(long times)
{
	const struct capio_slice *status = slice("STATUS");

	while (times--)
		capio_read32(status, 0);
}

static void send_frames(long count)
{
	for (unsigned int tail = 0; count--; tail = (tail + 1) % 64) {
		capio_write16(slice("TXD_LENGTH"), tail, 1500);
		capio_write8(slice("TXD_COMMAND"), tail, 1);
		capio_write32(slice("TDT"), 0, (tail + 1) % 64);
	}
}

static void *do_nothing(void *unused)
{
	return unused;
}

static void *outlive_main(void *how)
{
	pthread_t other;

	pthread_join(main_thread, NULL);
	for (int i = 0; i < 3; i++) {
		pthread_create(&other, NULL, do_nothing, NULL);
		pthread_join(other, NULL);
	}
	if (!strcmp(how, "fault"))
		morello_store32(slice("STATUS")->caps, 0, 1);
	if (!strcmp(how, "stop"))
		raise(SIGSTOP);
	if (!strcmp(how, "exec"))
		execl("/bin/subject", "subject", "worker", "exit", NULL);
	if (!strcmp(how, "return"))
		syscall(SYS_exit, 7);
	exit(7);
}

static void use_loopback(void)
{
	struct addrinfo hints = { .ai_socktype = SOCK_DGRAM }, *self;
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	char text[8] = "";

	if (getaddrinfo("localhost", "4000", &hints, &self))
		errx(1, "localhost has no address");
	if (bind(fd, self->ai_addr, self->ai_addrlen) ||
	    sendto(fd, "back", 4, 0, self->ai_addr, self->ai_addrlen) < 0 ||
	    recv(fd, text, 4, 0) < 0)
		err(1, "loopback");
	puts(text);
}

int main(int argc, char **argv)
{
	static char text[LARGE_PIPE];
	pthread_t worker;

	if (argc < 2)
		errx(1, "what to do?");
	if (!strcmp(argv[1], "poll")) {
		read_status(atol(argv[2]));
	} else if (!strcmp(argv[1], "flood")) {
		send_frames(atol(argv[2]));
	} else if (!strcmp(argv[1], "worker")) {
		slice("STATUS");
		main_thread = pthread_self();
		pthread_create(&worker, NULL, outlive_main, argv[2]);
		pthread_exit(NULL);
	} else if (!strcmp(argv[1], "large-pipe")) {
		memset(text, 'x', sizeof(text));
		return fcntl(1, F_SETPIPE_SZ, LARGE_PIPE) < 0 ||
		       write(1, text, sizeof(text)) != sizeof(text);
	} else if (!strcmp(argv[1], "basics")) {
		use_loopback();
		if (shm_open("/mine", O_CREAT | O_RDWR, 0600) < 0)
			err(1, "shm_open");
		if (open(ptsname(posix_openpt(O_RDWR)) ?: "", O_PATH) < 0)
			err(1, "a pseudoterminal");
	}
	return 0;
}
