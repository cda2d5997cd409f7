// SPDX-License-Identifier: BSD-2-Clause
/* Every request after attach needs the caller's own, live token. */
#include "support.h"

#include <sched.h>
#include <sys/socket.h>

/* Each request would succeed with the right token. */
static void check_refused(int fd, const struct capio *card,
			  const struct morello_cap *token)
{
	static struct morello_cap slots[8], handle;
	capio_address_t slot = (uintptr_t)token;
	struct capio_describe_request describe = { .token = slot };
	struct capio_map_request map = {
		.token = slot,
		.handle = (uintptr_t)&handle,
		.slices = (uintptr_t)slots,
		.count = 8,
		.region = E1000E_REGION_BAR0,
	};
	struct capio_unmap_request unmap = {
		.token = slot,
		.handle =
			(uintptr_t)&card->regions[E1000E_REGION_TX_RING].handle,
	};
	struct capio_call_request call = {
		.token = slot,
		.operation = E1000E_CALL_GET_MAC,
	};
	struct capio_detach_request detach = { .token = slot };

	CHECK_EQUAL(ERROR_OF(ioctl(fd, CAPIO_IOC_DESCRIBE, &describe)), EPERM);
	CHECK_EQUAL(ERROR_OF(ioctl(fd, CAPIO_IOC_MAP, &map)), EPERM);
	CHECK_EQUAL(ERROR_OF(ioctl(fd, CAPIO_IOC_UNMAP, &unmap)), EPERM);
	CHECK_EQUAL(ERROR_OF(ioctl(fd, CAPIO_IOC_CALL, &call)), EPERM);
	CHECK_EQUAL(ERROR_OF(ioctl(fd, CAPIO_IOC_DETACH, &detach)), EPERM);
}

static struct capio *open_without_bar(void)
{
	struct capio *card = open_card();

	CHECK_EQUAL(capio_unmap(card, "bar0"), 0);
	return card;
}

static void check_real_token_works(struct capio *card)
{
	CHECK_EQUAL(capio_map(card, "bar0"), 0);
	CHECK_EQUAL(capio_unmap(card, "tx-ring"), 0);
	CHECK_EQUAL(capio_call(card, E1000E_CALL_GET_MAC, 0, NULL, NULL), 0);
	CHECK_EQUAL(capio_detach(card), 0);
}

TEST(tokens_and_handles_are_sealed_and_give_no_access)
{
	struct capio *card = open_card();
	const struct morello_cap *handle = &card->regions[0].handle;

	CHECK(morello_type(&card->token) >= MORELLO_OTYPE_FIRST);
	CHECK(morello_type(handle) >= MORELLO_OTYPE_FIRST);
	CHECK_EQUAL(FAULT_OF(morello_load8(&card->token, 0)),
		    SEGV_CAPSEALEDERR);
	CHECK_EQUAL(FAULT_OF(morello_load8(handle, 0)), SEGV_CAPSEALEDERR);
}

TEST(a_token_copied_as_bytes_is_refused)
{
	struct capio *card = open_without_bar();
	struct morello_cap copy;

	copy_bits(&copy, &card->token);
	check_refused(card->fd, card, &copy);
	check_real_token_works(card);
}

TEST(a_token_made_from_ddc_is_refused)
{
	struct capio *card = open_without_bar();
	struct morello_cap forged, sealer;

	morello_get_ddc(&sealer); /* null, in pure-capability code */
	CHECK_EQUAL(morello_derive(&forged, &sealer,
				   morello_address(&card->token), 0,
				   morello_perms(&card->token)),
		    !PURECAP);
	check_refused(card->fd, card, &forged);

	morello_set_address(&sealer, &sealer, morello_type(&card->token));
	morello_seal(&forged, &forged, &sealer);
	check_refused(card->fd, card, &forged);
	check_real_token_works(card);
}

TEST(an_altered_token_is_refused)
{
	struct capio *card = open_card();
	struct morello_cap altered;

	/* An old token, moved to the live one's number. */
	morello_copy(&altered, &card->token);
	CHECK_EQUAL(capio_detach(card), 0);
	card = open_without_bar();
	morello_set_address(&altered, &altered, morello_address(&card->token));
	check_refused(card->fd, card, &altered);
	check_real_token_works(card);
}

TEST(a_token_from_before_a_detach_is_refused)
{
	struct capio *card = open_card();
	struct morello_cap stale;

	morello_copy(&stale, &card->token);
	CHECK_EQUAL(capio_detach(card), 0);
	card = open_without_bar();
	CHECK(morello_tag(&stale));
	check_refused(card->fd, card, &stale);
	check_real_token_works(card);
}

TEST(tokens_and_handles_are_not_interchangeable)
{
	struct capio *card = open_without_bar();
	struct morello_cap *handle =
		&card->regions[E1000E_REGION_RX_RING].handle;

	check_refused(card->fd, card, handle);
	morello_copy(handle, &card->token);
	CHECK_EQUAL(ERROR_OF(capio_unmap(card, "rx-ring")), EINVAL);
	check_real_token_works(card);
}

static void use_inherited(void *argument)
{
	const struct capio *card = argument;

	CHECK(morello_tag(&card->token));
	check_refused(card->fd, card, &card->token);
	CHECK_EQUAL(FAULT_OF(capio_read8(slice(card, "TX_BUFFER"), 0)),
		    SEGV_MAPERR);
}

TEST(a_forked_child_has_neither_token_nor_windows)
{
	struct capio *card = open_without_bar();

	CHECK_EQUAL(in_child(use_inherited, card), 0);
	check_real_token_works(card);
}

static int use_shared(void *argument)
{
	const struct capio *card = argument;

	check_refused(card->fd, card, &card->token);
	return 0;
}

TEST(another_process_in_the_same_address_space_is_refused)
{
	static _Alignas(16) char stack[64 * 1024];
	struct capio *card = open_without_bar();
	int status;
	pid_t child = clone(use_shared, stack + sizeof(stack),
			    CLONE_VM | CLONE_VFORK | SIGCHLD, card);

	CHECK_EQUAL(waitpid(child, &status, 0), child);
	CHECK_EQUAL(status, 0);
	check_real_token_works(card);
}

/* Sends or receives a card's record, with its descriptor. */
static void pass_card(int socket, struct capio *card, bool sending)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = { 0 };
	struct iovec data = { card, sizeof(*card) };
	struct msghdr message = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	if (sending) {
		header->cmsg_len = CMSG_LEN(sizeof(int));
		header->cmsg_level = SOL_SOCKET;
		header->cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(header), &card->fd, sizeof(int));
		CHECK_EQUAL(sendmsg(socket, &message, 0), sizeof(*card));
	} else {
		CHECK_EQUAL(recvmsg(socket, &message, 0), sizeof(*card));
		memcpy(&card->fd, CMSG_DATA(header), sizeof(int));
	}
}

TEST(a_passed_descriptor_gives_nothing_and_holds_nothing)
{
	struct capio passed;
	int ends[2];
	pid_t owner;

	CHECK_EQUAL(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	owner = fork();
	if (!owner) {
		pass_card(ends[1], open_without_bar(), true);
		pause();
	}
	close(ends[1]);
	pass_card(ends[0], &passed, false);
	check_refused(passed.fd, &passed, &passed.token);

	CHECK_EQUAL(kill(owner, SIGKILL), 0);
	CHECK_EQUAL(waitpid(owner, NULL, 0), owner);
	open_card();
}
