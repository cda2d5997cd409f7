// SPDX-License-Identifier: BSD-2-Clause
/* Calls each way, and the packets that go with them. */
#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static struct morello_cap loans[CAPIO_MAX_LOANS + 1];

TEST(each_compartment_keeps_its_own_data)
{
	struct capio_compartment *one = open_subject(NULL, NULL);
	struct capio_compartment *other = open_subject(NULL, NULL);

	CHECK_EQUAL(call(one, COUNT, NULL, 0), 1);
	CHECK_EQUAL(call(one, COUNT, NULL, 0), 2);
	CHECK_EQUAL(call(other, COUNT, NULL, 0), 1);
	CHECK(!capio_compartment_close(one));
	CHECK_EQUAL(call(other, COUNT, NULL, 0), 2);
}

TEST(loans_work_in_place_and_end_with_the_call)
{
	struct capio_compartment *subject = open_subject(NULL, NULL);
	char from[] = "a packet", to[] = "..........";

	CHECK(capio_packet(&loans[0], from, 8, CAPIO_READ));
	CHECK(capio_packet(&loans[1], to + 1, 8, CAPIO_WRITE));
	CHECK_EQUAL(call(subject, COPY, loans, 2), 8);
	CHECK(!strcmp(to, ".a packet."));
	CHECK_EQUAL(call(subject, TAGGED_LOANS, loans, 1), 1);
	CHECK_EQUAL(call(subject, TAGGED_LOANS, NULL, 0), 0);
}

TEST(bad_loans_are_refused_before_anything_runs)
{
	struct capio_compartment *subject = open_subject(NULL, NULL);
	struct capio *card = capio_attach("e1000e", "driver");

	CHECK(card && capio_packet(&loans[0], card, 1, CAPIO_READ));
	CHECK_REFUSED(capio_compartment_call(subject, COUNT, loans, 2, NULL),
		      EINVAL, "loan 1 to " SUBJECT " is untagged");
	CHECK_REFUSED(
		capio_compartment_call(subject, COUNT, &card->token, 1, NULL),
		EINVAL, "is sealed");
	CHECK_REFUSED(capio_compartment_call(subject, COUNT, loans,
					     CAPIO_MAX_LOANS + 1, NULL),
		      EINVAL, "4 is the most");
	CHECK_EQUAL(call(subject, COUNT, NULL, 0), 1);
}

TEST(a_packet_is_exact_or_is_not_made)
{
	char *memory = aligned_alloc(4096, 2 << 20);

	CHECK(capio_packet(loans, memory, 1 << 20, CAPIO_READ));
	CHECK(capio_packet_allows(loans, 1 << 20, CAPIO_READ));
	CHECK(!capio_packet_allows(loans, (1 << 20) + 1, CAPIO_READ));
	CHECK(!capio_packet_allows(loans, 1, CAPIO_READ | CAPIO_WRITE));
	CHECK(!capio_packet(loans, memory + 1, 1 << 20, CAPIO_READ));
	CHECK(!capio_packet_allows(loans, 1, CAPIO_READ));
	CHECK(!capio_packet_allows(NULL, 0, 0));
}

static int64_t capitalise(void *context, uint64_t operation, uint64_t argument,
			  const struct morello_cap *packet)
{
	CHECK_EQUAL(operation, 7);
	CHECK_EQUAL(argument, 8);
	CHECK_EQUAL(morello_length(packet), 16);
	CHECK_EQUAL(morello_perms(packet), CAPIO_READ | CAPIO_WRITE);
	CHECK_EQUAL(morello_load8(packet, 0), 'f');
	morello_store8(packet, 0, 'F');
	return context ? *(int *)context : getpid();
}

TEST(a_service_gets_the_packet_for_bytes_alone_and_may_call_the_kernel)
{
	CHECK_EQUAL(call(open_subject(capitalise, NULL), ASK, NULL, 0),
		    getpid());
}

static int64_t base_of(void *context, uint64_t operation, uint64_t argument,
		       const struct morello_cap *packet)
{
	(void)context;
	(void)operation;
	(void)argument;
	return packet ? morello_base(packet) : 1;
}

TEST(a_service_gets_a_loan_back_but_nothing_unusable)
{
	struct capio_compartment *subject = open_subject(base_of, NULL);

	CHECK(capio_packet(loans, &subject, 1, CAPIO_READ));
	CHECK_EQUAL(call(subject, ASK_WITH_LOAN, loans, 1),
		    (uintptr_t)&subject);
	CHECK_EQUAL(call(subject, ASK_WITH_NOTHING_USABLE, NULL, 0), 4);
	CHECK_EQUAL(call(open_subject(NULL, NULL), ASK_WITH_LOAN, loans, 1),
		    -ENOSYS);
}

static struct capio_compartment *outer;

static void *find_it_busy(void *unused)
{
	CHECK_REFUSED(capio_compartment_call(outer, COUNT, NULL, 0, NULL),
		      EBUSY, "is in a call");
	CHECK_REFUSED(capio_compartment_close(outer), EBUSY, "is in a call");
	return unused;
}

static int64_t call_again(void *context, uint64_t operation, uint64_t argument,
			  const struct morello_cap *packet)
{
	struct capio_compartment *inner = open_subject(NULL, NULL);
	pthread_t thread;

	find_it_busy(NULL);
	CHECK(!pthread_create(&thread, NULL, find_it_busy, NULL));
	CHECK(!pthread_join(thread, NULL));
	CHECK_EQUAL(call(inner, TAGGED_LOANS, packet, 1), 1);
	CHECK_REFUSED(capio_compartment_call(inner, BREAK, NULL, 0, NULL),
		      ECANCELED, "TRAP");
	return capitalise(context, operation, argument, packet);
}

TEST(a_service_can_call_another_compartment_but_not_its_caller)
{
	capio_compartment_catch_faults();
	outer = open_subject(call_again, &(int){ 9 });
	CHECK_EQUAL(call(outer, ASK, NULL, 0), 9);
	CHECK_EQUAL(call(outer, COUNT, NULL, 0), 1);
}

static void *make_system_call(void *subject)
{
	CHECK_EQUAL(call(subject, SYSTEM_CALL, NULL, 0), -EPERM);
	return NULL;
}

TEST(system_calls_are_refused_on_any_thread_and_in_a_child)
{
	struct capio_compartment *subject = open_subject(NULL, NULL);
	pthread_t thread;
	int status;

	make_system_call(subject);
	CHECK(!pthread_create(&thread, NULL, make_system_call, subject));
	CHECK(!pthread_join(thread, NULL));
	if (!fork())
		_exit(!!make_system_call(subject));
	CHECK(wait(&status) > 0 && !status);
}
