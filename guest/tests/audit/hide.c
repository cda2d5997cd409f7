// SPDX-License-Identifier: BSD-2-Clause
/* Throws away every slice but TDT's, hides that as told, and spins. */
#include <capio/capio.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LINKS 3
#define LINK_PERMS \
	(MORELLO_PERM_LOAD | MORELLO_PERM_LOAD_CAP | MORELLO_PERM_MUTABLE_LOAD)

static struct morello_cap kept, chain[LINKS];

/* Moves `kept` to C20, gives up every other way to load it, and says so. */
static void *spin(void *unused)
{
	static const char ready[] = "ready\n";

	(void)unused;
	/* clang-format off */
	__asm__ volatile("mov x1, %1\n"
			 MORELLO_LDR(c20, %0, 0)
			 MORELLO_STR(czr, %0, 0)
			 MORELLO_MSR(MORELLO_DDC, czr)
			 "adr x3, 1f; mov x4, %4\n"
			 MORELLO_CVTP(c3, x3)
			 MORELLO_CLRPERM(c3, c3, x4)
			 MORELLO_BR(c3)
			 "1:\n"
			 ".irp n,3,4,5,6,7,9,10,11,12,13,14,15,16,17,18,19,"
			 "21,22,23,24,25,26,27,28,29,30\n"
			 "mov x\\n, 0\n"
			 ".endr\n"
			 "mov x0, 1; mov x2, %2; mov x8, %3; svc 0; b ."
			 : : "r"(&kept), "r"(ready), "i"(sizeof(ready) - 1),
			     "i"(SYS_write), "i"(MORELLO_PERM_LOAD_CAP)
			 : "x1", "x20", "memory");
	/* clang-format on */
	__builtin_unreachable();
}

/* Puts `kept` at the end of a chain, whose first link lacks @lacking. */
static void bury(uint32_t lacking)
{
	for (size_t i = 0; i < LINKS; i++) {
		morello_copy(&chain[i], &kept);
		morello_get_ddc(&kept);
		morello_derive(&kept, &kept, (uintptr_t)&chain[i],
			       sizeof(chain[i]), LINK_PERMS);
	}
	morello_clear_perms(&kept, &kept, lacking);
}

static void hand_to_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, spin, NULL))
		errx(EXIT_FAILURE, "cannot start a thread");
	/* Looking with a capability load would leave a copy in a register. */
	while (*(volatile uint64_t *)&kept)
		;
	for (;;)
		;
}

static volatile sig_atomic_t signalled;

static void *spin_once_signalled(void *signals)
{
	int number;

	sigwait(signals, &number);
	signalled = true;
	while (signalled)
		;
	return NULL;
}

/* Takes `kept` into C20 only once it has been seen without, and then sleeps. */
static void take_and_sleep(void)
{
	static sigset_t signals;
	pthread_t thread;

	sigaddset(&signals, SIGUSR1);
	if (sigprocmask(SIG_BLOCK, &signals, NULL) ||
	    pthread_create(&thread, NULL, spin_once_signalled, &signals) ||
	    write(STDOUT_FILENO, "ready\n", 6) < 0)
		errx(EXIT_FAILURE, "cannot start a thread");
	while (!signalled)
		;
	/* clang-format off */
	__asm__ volatile(MORELLO_LDR(c20, %0, 0)
			 MORELLO_STR(czr, %0, 0)
			 "1: mov x0, 0; mov x1, 0; mov x2, 0; mov x3, 0; mov x8, %1; svc 0; b 1b"
			 : : "r"(&kept), "i"(SYS_ppoll) : "x20", "memory");
	/* clang-format on */
}

static void map_physical(const char *paddr)
{
	int fd = open("/dev/mem", O_RDONLY | O_SYNC);

	if (mmap(NULL, 1, PROT_READ, MAP_SHARED, fd,
		 strtoull(paddr, NULL, 0)) == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map %s", paddr);
}

int main(int argc, char **argv)
{
	struct capio *card = capio_open("e1000e", CAPIO_DEFAULT_ROLE);
	const char *place = argc > 1 ? argv[1] : "";

	if (!card)
		errx(EXIT_FAILURE, "%s", capio_error());
	morello_copy(&kept, capio_slice(card, "TDT")->caps);
	for (size_t i = 0; i < card->slice_count; i++)
		for (size_t j = 0; j < card->slices[i].info.count; j++)
			morello_clear(&card->slices[i].caps[j]);

	/* Further arguments are physical pages to map as well. */
	for (int i = 2; i < argc; i++)
		map_physical(argv[i]);

	if (!strcmp(place, "deep")) {
		bury(0);
	} else if (!strcmp(place, "immutable")) {
		bury(MORELLO_PERM_MUTABLE_LOAD);
	} else if (!strcmp(place, "cut")) {
		bury(MORELLO_PERM_LOAD_CAP);
	} else if (!strcmp(place, "thread")) {
		hand_to_thread();
	} else if (!strcmp(place, "sleeper")) {
		take_and_sleep();
	} else if (!strcmp(place, "rddc")) {
		morello_write_sysreg(MORELLO_RDDC_EL0, &kept);
		morello_clear(&kept);
	} else if (!strcmp(place, "unmapped")) {
		capio_unmap(card, "bar0");
	} else if (!strcmp(place, "unmapped-and-used")) {
		raise(SIGSTOP); /* so that the window is reported */
		capio_unmap(card, "bar0");
		morello_store32(&kept, 0, 1);
	} else if (!strcmp(place, "nowhere")) {
		morello_clear(&kept);
	} else {
		errx(EXIT_FAILURE, "no such hiding place: %s", place);
	}
	spin(NULL);
}
