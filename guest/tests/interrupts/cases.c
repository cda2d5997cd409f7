// SPDX-License-Identifier: BSD-2-Clause
/* Interrupt handlers in the guest, under e1000e-interrupt with two more roles. */
#include "../check.h"

#include <capio/interrupt-ioctl.h>
#include <capio/interrupt.h>
#include <capio/test.h>

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#define CHECK_FAILS(failed, error, text)                                    \
	do {                                                                \
		CHECK(failed);                                              \
		CHECK_EQUAL(errno, error);                                  \
		if (!strstr(capio_error(), text))                           \
			test_fail(__FILE__, __LINE__, "%s", capio_error()); \
	} while (0)

CAPIO_EMBED_HANDLER(good, "good.o");
/* So large that a capability for it is exact only if it is aligned and padded. */
CAPIO_EMBED_HANDLER(large, "large.o");

static struct capio *attach(const char *role)
{
	struct capio *card = capio_open("e1000e", role);

	CHECK(card);
	return card;
}

static struct capio_handler *install(const struct capio *card)
{
	struct capio_handler *handler =
		capio_install_handler(card, &good, "icr", NULL);

	CHECK(handler);
	return handler;
}

TEST(a_large_object_can_be_embedded)
{
	CHECK(large.end - large.start > 100000);
	CHECK(capio_install_handler(attach("driver"), &large, "ICR", NULL));
}

TEST(no_process_gets_the_handlers_slice)
{
	CHECK_FAILS(!capio_slice(attach("driver"), "ICR"), ENOENT, "not grant");
	CHECK_FAILS(!capio_open("e1000e", "handler"), ENOENT, "no such role");
	CHECK_FAILS(!capio_open("e1000e", "driver/handler"), ENOENT,
		    "no such role");
}

TEST(a_handler_gets_no_other_slice)
{
	struct capio *card = attach("driver");

	CHECK_FAILS(!capio_install_handler(card, &good, "TDT", NULL), EACCES,
		    "does not grant slice TDT to the handler of role driver");
	CHECK_FAILS(!capio_install_handler(card, &good, "IMS", NULL), EACCES,
		    "IMS");
	CHECK_FAILS(!capio_install_handler(card, &good, "LEDCTL", NULL), EACCES,
		    "LEDCTL");
	CHECK_FAILS(!capio_install_handler(card, &good, NULL), EINVAL,
		    "reads r1");
}

TEST(only_the_receiver_has_a_handler)
{
	CHECK_FAILS(
		!capio_install_handler(attach("monitor"), &good, "ICR", NULL),
		EACCES, "gives role monitor no handler");
	CHECK_FAILS(
		!capio_install_handler(attach("lamp"), &good, "LEDCTL", NULL),
		EACCES, "role lamp drives nothing that interrupts");
}

TEST(a_device_has_one_handler_at_a_time)
{
	struct capio *card = attach("driver");
	struct capio_handler *first = install(card);

	CHECK_FAILS(!capio_install_handler(card, &good, "ICR", NULL), EBUSY,
		    "has one already");
	capio_remove_handler(first);
	install(card);
}

TEST(a_child_can_neither_install_nor_wait)
{
	struct capio *card = attach("driver");
	struct capio_handler *handler = install(card);
	int status;

	if (!fork()) {
		CHECK_FAILS(capio_await_interrupt(handler, NULL), EPERM,
			    "another process");
		CHECK_FAILS(!capio_install_handler(card, &good, "ICR", NULL),
			    EPERM, "");
		return;
	}
	CHECK(wait(&status) > 0 && !status);
}

static void *wait_for_the_end(void *handler)
{
	while (!capio_await_interrupt(handler, NULL))
		;
	CHECK_FAILS(true, ENODEV, "the role has ended");
	return NULL;
}

static void detach_under_a_sleeper(struct capio *card,
				   struct capio_handler *handler,
				   useconds_t after)
{
	struct pollfd watch = { handler->fd, POLLIN, 0 };
	pthread_t sleeper;

	CHECK(!pthread_create(&sleeper, NULL, wait_for_the_end, handler));
	usleep(after);
	CHECK(!capio_detach(card));
	CHECK(!pthread_join(sleeper, NULL));
	CHECK(poll(&watch, 1, 0) == 1 && watch.revents == POLLHUP);
	capio_remove_handler(handler);
}

TEST(the_end_of_the_role_wakes_a_sleeper)
{
	struct capio *card = attach("driver");

	detach_under_a_sleeper(card, install(card), 20000);
}

TEST(an_ended_handler_has_no_hold_on_the_next)
{
	struct capio *card = attach("driver");
	struct capio_handler *old = install(card);

	CHECK(!capio_detach(card));
	card = attach("driver");
	install(card);
	capio_remove_handler(old);
	CHECK_FAILS(!capio_install_handler(card, &good, "ICR", NULL), EBUSY,
		    "");
}

TEST(bad_requests_are_refused)
{
	struct capio *card = attach("driver");
	struct capio_handler_request request = {
		.token = (uintptr_t)&card->token
	};

	request.length = UINT32_MAX;
	CHECK(ioctl(card->fd, CAPIO_IOC_HANDLER, &request) < 0 &&
	      errno == EINVAL);
	request.length = 1;
	CHECK(ioctl(card->fd, CAPIO_IOC_HANDLER, &request) < 0 &&
	      errno == EFAULT);
	request.slice_count = UINT32_MAX;
	CHECK(ioctl(card->fd, CAPIO_IOC_HANDLER, &request) < 0 &&
	      errno == EINVAL);
	request.slice_count = 1;
	memset(request.slices, 'x', sizeof(request.slices));
	CHECK(ioctl(card->fd, CAPIO_IOC_HANDLER, &request) < 0 &&
	      errno == EINVAL);
}

TEST(every_cut_object_is_refused)
{
	struct capio *card = attach("driver");
	struct capio_object cut = good;

	while (cut.end-- > cut.start)
		CHECK_FAILS(!capio_install_handler(card, &cut, "ICR", NULL),
			    EINVAL, "not a whole file");
}

static struct capio_handler *install_file(const struct capio *card,
					  const char *path)
{
	static char bytes[1 << 14];
	ssize_t size = read(open(path, O_RDONLY), bytes, sizeof(bytes));
	struct capio_object object = { bytes, bytes + size };

	CHECK(size > 0);
	return capio_install_handler(card, &object, "ICR", NULL);
}

/* Installs the handler in a file, and stops. Then prints two wake-ups. */
STEP(report)
{
	struct capio_handler *handler =
		install_file(attach("driver"), test_arguments[0]);
	struct capio_wakeup wakeup;

	if (!handler) {
		puts(capio_error());
		return;
	}
	capio_ready();
	for (int i = 0; i < 2; i++) {
		if (capio_await_interrupt(handler, &wakeup))
			puts(capio_error());
		else
			printf("%#lx in %u runs\n", wakeup.result, wakeup.runs);
		fcntl(handler->fd, F_SETFL, O_NONBLOCK);
	}
}

/* Ends handlers that never acknowledge, while another thread keeps them going. */
STEP(end_in_a_storm)
{
	for (int round = 0; round < 10; round++) {
		struct capio *card = attach("driver");
		struct capio_handler *handler =
			install_file(card, test_arguments[0]);

		CHECK(handler);
		printf("round %d\n", round);
		CHECK(!capio_await_interrupt(handler, NULL));
		for (int i = 0; i < 10; i++) {
			capio_remove_handler(handler);
			handler = install_file(card, test_arguments[0]);
			CHECK(handler && !capio_await_interrupt(handler, NULL));
		}
		detach_under_a_sleeper(card, handler, 500 * round);
	}
}
