// SPDX-License-Identifier: BSD-2-Clause
/* <capio/grant.h> on the real kernel. The rules themselves are in tests/core. */
#include "support.h"

#include <capio/grant.h>
#include <fcntl.h>
#include <sys/mman.h>

#define RO	 CAPIO_ACCESS_RO
#define RW	 CAPIO_ACCESS_RW
#define OK(call) CHECK_EQUAL(ERROR_OF(call), 0)

static struct capio_grant memory, part;

static void derive_part(size_t offset, size_t size, enum capio_access access)
{
	OK(capio_grant_create(&memory, 8192));
	OK(capio_grant_derive(&part, &memory, offset, size, access));
}

TEST(a_derived_grant_shows_the_same_bytes_and_no_others)
{
	char text[6] = "";

	derive_part(4094, 5, RO);
	OK(capio_grant_write(&memory, 4093, "<hello>", 7));
	OK(capio_grant_read(&part, 0, text, 5));
	CHECK(!strcmp(text, "hello"));
	CHECK_EQUAL(ERROR_OF(capio_grant_read(&part, 1, text, 5)), ERANGE);
	CHECK_EQUAL(ERROR_OF(capio_grant_read(&part, -1, text, 2)), ERANGE);
	CHECK_EQUAL(ERROR_OF(capio_grant_write(&part, 0, text, 1)), EACCES);
	CHECK_EQUAL(
		ERROR_OF(capio_grant_derive(&part, &memory, 1ul << 32, 1, RO)),
		ERANGE);
	CHECK_EQUAL(FAULT_OF(morello_load8(&part.cap, 5)), SEGV_CAPBOUNDSERR);
	CHECK_EQUAL(FAULT_OF(morello_load8(&part.cap, -1)), SEGV_CAPBOUNDSERR);
	CHECK_EQUAL(FAULT_OF(morello_store8(&part.cap, 0, 0)), SEGV_CAPPERMERR);
}

TEST(every_use_of_a_revoked_grant_says_so)
{
	static char data[100];
	uint64_t identity, ticket;

	derive_part(0, sizeof(data), RW);
	OK(capio_grant_identity(&identity));
	OK(capio_grant_transfer(&part, identity, &ticket));
	OK(capio_grant_revoke(&memory));
#define REVOKED(call) \
	CHECK(ERROR_OF(call) == EKEYREVOKED && strstr(capio_error(), "revoked"))
	for (size_t size = 1; size <= sizeof(data); size *= 2) {
		REVOKED(capio_grant_read(&part, 0, data, size));
		REVOKED(capio_grant_write(&part, 0, data, size));
	}
	REVOKED(capio_grant_check(&part));
	REVOKED(capio_grant_derive(&memory, &part, 0, 1, RO));
	REVOKED(capio_grant_accept(&memory, ticket));
	REVOKED(capio_grant_transfer(&part, identity, &ticket));
	REVOKED(capio_grant_revoke(&part));
}

TEST(memory_comes_zeroed_and_at_new_addresses)
{
	uint64_t last = 0;

	for (int round = 0; round < 20; round++) {
		OK(capio_grant_create(&memory, 64));
		CHECK(morello_base(&memory.cap) > last);
		last = morello_base(&memory.cap);
		CHECK_EQUAL(morello_load64(&memory.cap, 56), 0);
		morello_store64(&memory.cap, 56, -1);
		OK(capio_grant_revoke(&memory));
	}
	OK(capio_grant_create(&memory, CAPIO_MAX_MEMORY_PIECE));
	CHECK_EQUAL(morello_length(&memory.cap), CAPIO_MAX_MEMORY_PIECE);
	OK(capio_grant_derive(&part, &memory, 2048,
			      CAPIO_MAX_MEMORY_PIECE - 2048, RO));
	CHECK_EQUAL(morello_length(&part.cap), CAPIO_MAX_MEMORY_PIECE - 2048);
}

TEST(no_capability_gets_into_shared_memory)
{
	struct capio_create_request request = {
		.grant = { 0, (uintptr_t)&part.handle, (uintptr_t)&part.info },
		.size = 1,
	};

	OK(capio_grant_create(&memory, 16));
	CHECK_EQUAL(morello_perms(&memory.cap), MORELLO_PERM_GLOBAL |
							MORELLO_PERM_LOAD |
							MORELLO_PERM_STORE);
	CHECK_EQUAL(FAULT_OF(store_capability(&memory.cap, &memory.handle)),
		    SEGV_CAPPERMERR);
	/* Nor will the kernel put one there. */
	request.grant.cap = (uintptr_t)as_pointer(&memory.cap);
	CHECK_EQUAL(ERROR_OF(ioctl(open(CAPIO_DEVICE_PATH, O_RDWR),
				   CAPIO_IOC_GRANT_CREATE, &request)),
		    EFAULT);
	CHECK_EQUAL(morello_load64(&memory.cap, 0), 0);
}

static void use_parents_grant(void *parents_identity)
{
	uint64_t identity;
	char byte;

	OK(capio_grant_identity(&identity));
	CHECK(identity != *(uint64_t *)parents_identity);
	CHECK_EQUAL(ERROR_OF(capio_grant_read(&part, 0, &byte, 1)), EPERM);
	CHECK_EQUAL(ERROR_OF(capio_grant_revoke(&part)), EPERM);
	CHECK_EQUAL(ERROR_OF(capio_grant_transfer(&part, identity, &identity)),
		    EPERM);
	*(uint64_t *)parents_identity = identity;
}

TEST(a_child_inherits_no_grant_and_its_identity_ends_with_it)
{
	uint64_t *identity =
		mmap(NULL, sizeof(*identity), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	uint64_t ticket;

	derive_part(0, 1, RW);
	OK(capio_grant_identity(identity));
	CHECK_EQUAL(in_child(use_parents_grant, identity), 0);
	OK(capio_grant_check(&part));
	CHECK_EQUAL(ERROR_OF(capio_grant_transfer(&part, *identity, &ticket)),
		    ESRCH);
}

TEST(a_grant_ends_when_its_lender_execs)
{
	uint64_t identity, ticket;
	int ends[2];
	pid_t lender;

	OK(capio_grant_identity(&identity));
	OK(pipe2(ends, O_CLOEXEC));
	if (!(lender = fork())) {
		derive_part(0, 1, RO);
		OK(capio_grant_transfer(&part, identity, &ticket));
		OK(write(ends[1], &ticket, sizeof(ticket)));
		raise(SIGSTOP);
		execlp("sh", "sh", "-c", "kill -STOP $$", NULL);
	}
	CHECK_EQUAL(waitpid(lender, NULL, WUNTRACED), lender);
	OK(read(ends[0], &ticket, sizeof(ticket)));
	OK(capio_grant_accept(&part, ticket));
	CHECK(part.info.sender && part.info.sender != identity);
	kill(lender, SIGCONT);
	CHECK_EQUAL(waitpid(lender, NULL, WUNTRACED), lender);
	CHECK_EQUAL(ERROR_OF(capio_grant_check(&part)), EKEYREVOKED);
	kill(lender, SIGKILL);
}

TEST(a_register_grant_takes_whole_words_and_a_buffer_grant_is_not_for_dma)
{
	struct capio *card = open_card();
	uint32_t value;

	OK(capio_grant_slice(&part, card, slice(card, "STATUS"), 0, RO));
	OK(capio_grant_read(&part, 0, &value, 4));
	CHECK_EQUAL(value, capio_read32(slice(card, "STATUS"), 0));
	CHECK_EQUAL(ERROR_OF(capio_grant_read(&part, 0, &value, 2)), EINVAL);
	CHECK_EQUAL(ERROR_OF(capio_grant_slice(&part, card,
					       slice(card, "STATUS"), 1, RO)),
		    ERANGE);

	OK(capio_grant_slice(&part, card, slice(card, "TX_BUFFER"), 3, RW));
	OK(capio_grant_write(&part, 0, &value, 4));
	CHECK_EQUAL(capio_read32(slice(card, "TX_BUFFER"), 3), value);
	CHECK_EQUAL(ERROR_OF(capio_call(card, E1000E_CALL_SET_TX_BUFFER, 0,
					&part.cap, NULL)),
		    EFAULT);
}

static void read_into_nowhere(void *unused)
{
	capio_grant_read(&part, 0, unused, 1);
}

static void crash_in_a_read(void *unused)
{
	derive_part(0, 1, RO);
	read_into_nowhere(unused);
}

TEST(other_faults_are_still_the_programs_own)
{
	int status = in_child(crash_in_a_read, NULL);

	CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
	derive_part(0, 1, RO);
	CHECK_EQUAL(FAULT_OF(read_into_nowhere(NULL)),
		    PURECAP ? SEGV_CAPTAGERR : SEGV_MAPERR);
}
