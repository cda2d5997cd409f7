// SPDX-License-Identifier: BSD-2-Clause
/* Behaves or misbehaves as its argument says. One program, so one boot serves all tests. */
#include <capio/devices/e1000e.h>
#include <capio/e1000e.h>
#include <capio/test.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static struct e1000e_frame frame;

static const struct morello_cap *slot(struct e1000e *nic, const char *name)
{
	return capio_slice(e1000e_capio(nic), name)->caps;
}

static __attribute__((noipa)) void overflow(const struct morello_cap *buffer)
{
	capio_copy_to(buffer, 2048, frame.data, 1);
	puts("survived");
}

static void leave(int signo)
{
	_exit(getuid() ? 1 : signo);
}

static void fake_a_fault(void)
{
	siginfo_t info = { .si_signo = SIGSEGV, .si_code = SEGV_CAPBOUNDSERR };

	syscall(SYS_rt_sigqueueinfo, getpid(), SIGSEGV, &info);
}

static void reflect(struct e1000e *nic)
{
	while (!e1000e_receive(nic, &frame, 1))
		usleep(1000);
	e1000e_send(nic, &frame, 1);
}

static void store_after_close(struct e1000e *nic)
{
	struct morello_cap copy;

	morello_copy(&copy, slot(nic, "TDT"));
	capio_detach(e1000e_capio(nic));
	morello_store32(&copy, 0, 0);
}

static void raise_again(int signo)
{
	signal(signo, SIG_DFL);
	raise(signo);
}

static void *spin(void *unused)
{
	for (;;)
		capio_relax();
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argv[argc - 1];
	struct e1000e *nic;
	void *ims;

	if (!strcmp(mode, "nothing"))
		return 0;
	if (!strcmp(mode, "detached")) {
		capio_ready();
		return 0;
	}
	nic = e1000e_open("driver");
	if (!nic)
		errx(1, "%s", capio_error());
	ims = (char *)capio_region(e1000e_capio(nic), "bar0")->address +
	      E1000E_IMS;

	if (!strcmp(mode, "unaware")) {
		morello_load32(slot(nic, "STATUS"), 0);
		puts("up");
		return 0;
	}
	if (!strcmp(mode, "closed"))
		store_after_close(nic);
	capio_ready();
	if (!strcmp(mode, "overflow")) {
		fputs("about to \033[2Joverflow\n", stderr);
		overflow(slot(nic, "TX_BUFFER"));
	} else if (!strcmp(mode, "descriptor")) {
		morello_store64(slot(nic, "TXD_LENGTH") + 3, -8, 1);
	} else if (!strcmp(mode, "handled")) {
		signal(SIGSEGV, leave);
		morello_store32(slot(nic, "STATUS"), 0, 1);
	} else if (!strcmp(mode, "raise-again")) {
		signal(SIGSEGV, raise_again);
		morello_store32(slot(nic, "STATUS"), 0, 1);
	} else if (!strcmp(mode, "child-faults")) {
		if (!fork())
			*(volatile uint32_t *)ims = 0;
		wait(NULL);
	} else if (!strcmp(mode, "orphan-faults")) {
		if (!fork() && !fork() && !usleep(200000))
			*(volatile uint32_t *)ims = 0;
	} else if (!strcmp(mode, "orphan-prints")) {
		if (!fork() && !usleep(200000))
			puts("late");
	} else if (!strcmp(mode, "daemon")) {
		if (daemon(1, 1))
			err(1, "daemon");
		while (access("/tmp/go", F_OK))
			usleep(10000);
		*(volatile uint32_t *)ims = 0;
	} else if (!strcmp(mode, "tail")) {
		morello_store32(slot(nic, "TDT"), 0, 0);
	} else if (!strcmp(mode, "deputy")) {
		if (read(open("/bin/busybox", O_RDONLY), ims, 4) < 0)
			capio_refused();
	} else if (!strcmp(mode, "fake")) {
		fake_a_fault();
	} else if (!strcmp(mode, "integer-tail")) {
		/* The first 8 bytes of a capability are only its address. */
		**(volatile uint32_t *const *)slot(nic, "TDT") = 0;
	} else if (!strcmp(mode, "integer-status")) {
		**(volatile uint32_t *const *)slot(nic, "STATUS") = 0;
	} else if (!strcmp(mode, "null")) {
		static const struct morello_cap null;

		morello_load32(&null, 8);
	} else if (!strcmp(mode, "poll")) {
		for (const struct morello_cap *cap = slot(nic, "STATUS");;)
			morello_load32(cap, 0);
	} else if (!strcmp(mode, "spin")) {
		spin(NULL);
	} else if (!strcmp(mode, "worker")) {
		pthread_t worker;

		pthread_create(&worker, NULL, spin, NULL);
		pthread_exit(NULL);
	} else if (!strcmp(mode, "twice")) {
		capio_ready();
	} else if (!strcmp(mode, "reflect")) {
		for (;;)
			reflect(nic);
	}
	return 0;
}
