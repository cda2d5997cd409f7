// SPDX-License-Identifier: GPL-2.0-only
/* See request.h. */
#include <linux/bitops.h>
#include <linux/purecap.h>

#include <capio/buffer-ioctl.h>
#include <capio/grant-ioctl.h>
#include <capio/interrupt-ioctl.h>

#include "request.h"

#define WORD sizeof(capio_address_t)

#define AT(request, member) \
	BIT(offsetof(struct capio_##request##_request, member) / WORD)
#define PLACES(request)                                       \
	(AT(request, grant.cap) | AT(request, grant.handle) | \
	 AT(request, grant.info))
#define LAYOUT(command, addresses) [_IOC_NR(command)] = { command, addresses }

/* Each request that has addresses, with a bit for each word that is one. */
static const struct layout {
	unsigned int command;
	unsigned long addresses;
} layouts[] = {
	LAYOUT(CAPIO_IOC_ATTACH, AT(attach, token)),
	LAYOUT(CAPIO_IOC_DESCRIBE, AT(describe, token) | AT(describe, slices)),
	LAYOUT(CAPIO_IOC_MAP, AT(map, token) | AT(map, handle) |
				      AT(map, slices) | AT(map, address)),
	LAYOUT(CAPIO_IOC_UNMAP, AT(unmap, token) | AT(unmap, handle)),
	LAYOUT(CAPIO_IOC_DETACH, AT(detach, token)),
	LAYOUT(CAPIO_IOC_CALL, AT(call, token) | AT(call, buffer)),
	LAYOUT(CAPIO_IOC_LOAD, AT(load, blob)),
	LAYOUT(CAPIO_IOC_GRANT_CREATE, PLACES(create)),
	LAYOUT(CAPIO_IOC_GRANT_DERIVE, PLACES(derive) | AT(derive, parent)),
	LAYOUT(CAPIO_IOC_GRANT_TRANSFER,
	       AT(transfer, handle) | AT(transfer, ticket)),
	LAYOUT(CAPIO_IOC_GRANT_ACCEPT, PLACES(accept)),
	LAYOUT(CAPIO_IOC_GRANT_CHECK, BIT(0)),
	LAYOUT(CAPIO_IOC_GRANT_REVOKE, BIT(0)),
	LAYOUT(CAPIO_IOC_JOIN, AT(join, pool) | AT(join, queue)),
	LAYOUT(CAPIO_IOC_ALLOC, AT(batch, messages)),
	LAYOUT(CAPIO_IOC_FREE, AT(batch, messages)),
	LAYOUT(CAPIO_IOC_SEND, AT(batch, messages)),
	LAYOUT(CAPIO_IOC_LEND, AT(batch, messages)),
	LAYOUT(CAPIO_IOC_BIND, AT(bind, token)),
	LAYOUT(CAPIO_IOC_HANDLER, AT(handler, token) | AT(handler, program)),
};

/* The words of this request that are capabilities for the caller. */
static unsigned long capabilities(unsigned int command)
{
	if (!is_purecap_task() || _IOC_NR(command) >= ARRAY_SIZE(layouts))
		return 0;
	return layouts[_IOC_NR(command)].addresses;
}

size_t capio_user_offset(unsigned int command, size_t offset)
{
	unsigned long words = capabilities(command);
	size_t growth = 0, word;

	for_each_set_bit(word, &words, BITS_PER_LONG) {
		size_t at = word * WORD;

		if (at <= offset)
			growth = ALIGN(at + growth, sizeof(purecap_ptr_t)) - at;
		if (at < offset)
			growth += sizeof(purecap_ptr_t) - WORD;
	}
	return offset + growth;
}

unsigned int capio_own_command(unsigned int command)
{
	unsigned int own, size;

	if (!capabilities(command))
		return command;
	own = layouts[_IOC_NR(command)].command;
	size = ALIGN(capio_user_offset(own, _IOC_SIZE(own)),
		     sizeof(purecap_ptr_t));
	return command == _IOC(_IOC_DIR(own), _IOC_TYPE(own), _IOC_NR(own),
			       size) ?
		       own :
		       0;
}

/* How many bytes from @at on are plain data: none if a capability is there. */
static size_t data_at(unsigned int command, size_t at)
{
	unsigned long words = capabilities(command);
	size_t next = find_next_bit(&words, BITS_PER_LONG, at / WORD);

	return (next < BITS_PER_LONG ? next * WORD : _IOC_SIZE(command)) - at;
}

int capio_get_request(void *request, const void __user *user,
		      unsigned int command)
{
	if (!capabilities(command))
		return copy_from_user(request, user, _IOC_SIZE(command)) ?
			       -EFAULT :
			       0;

	for (size_t at = 0, size; at < _IOC_SIZE(command); at += size ?: WORD) {
		const void __user *from = user + capio_user_offset(command, at);

		size = data_at(command, at);
		if (size ? copy_from_user(request + at, from, size) :
			   purecap_get_pointer(request + at, from))
			return -EFAULT;
	}
	return 0;
}

int capio_put_request(void __user *user, const void *request,
		      unsigned int command)
{
	for (size_t at = 0, size; at < _IOC_SIZE(command); at += size ?: WORD) {
		size = data_at(command, at);
		if (copy_to_user(user + capio_user_offset(command, at),
				 request + at, size))
			return -EFAULT;
	}
	return 0;
}
