// SPDX-License-Identifier: BSD-2-Clause
/* Values lie side by side in one piece of memory, so clients share its pages. */
#include <capio/grant.h>
#include <errno.h>
#include <poll.h>
#include <search.h>
#include <sys/socket.h>
#include <unistd.h>

#include "protocol.h"

#define MAX_CLIENTS 64

struct item {
	char key[KV_KEY_SIZE];
	size_t size;
	bool shared;
	struct capio_grant grant; /* if shared: the parent of every client's */
	struct item *next_free;
};

static struct capio_grant arena;
static struct item items[KV_MAX_KEYS], *free_items;
static void *by_key;

/* The listener comes first. */
static struct pollfd peers[1 + MAX_CLIENTS];
static uint64_t last_ticket[1 + MAX_CLIENTS];
static nfds_t peer_count;

static size_t place_of(const struct item *item)
{
	return (item - items) * KV_MAX_VALUE;
}

/* From here on, the functions that answer a request return 0 or an errno. */
static int stop_sharing(struct item *item)
{
	if (item->shared && capio_grant_revoke(&item->grant))
		return errno;
	item->shared = false;
	return 0;
}

static int set(struct item *item, const struct kv_request *request, size_t size)
{
	if (!size)
		return EINVAL;
	if (!item) {
		item = free_items;
		if (!item)
			return ENOSPC;
		strcpy(item->key, request->key);
		if (!tsearch(item, &by_key, kv_compare))
			return ENOMEM;
		free_items = item->next_free;
	}
	if (stop_sharing(item))
		return errno;
	capio_copy_to(&arena.cap, place_of(item), request->value, size);
	item->size = size;
	return 0;
}

static int forget(struct item *item)
{
	if (stop_sharing(item))
		return errno;
	tdelete(item, &by_key, kv_compare);
	item->next_free = free_items;
	free_items = item;
	return 0;
}

/* We pay for an offer until it is accepted, so a client gets one at a time. */
static void withdraw_offer(nfds_t peer)
{
	if (last_ticket[peer])
		capio_grant_withdraw(last_ticket[peer]);
	last_ticket[peer] = 0;
}

static int share(struct item *item, nfds_t peer, uint64_t identity)
{
	withdraw_offer(peer);
	if (!item->shared &&
	    capio_grant_derive(&item->grant, &arena, place_of(item), item->size,
			       CAPIO_ACCESS_RO))
		return errno;
	item->shared = true;
	if (capio_grant_transfer(&item->grant, identity, &last_ticket[peer]))
		return errno;
	return 0;
}

/* Returns the size of the reply's value. */
static size_t answer(nfds_t peer, const struct kv_request *request, size_t size,
		     struct kv_reply *reply)
{
	struct item **found = tfind(request->key, &by_key, kv_compare);
	struct item *item = found ? *found : NULL;

	if (request->operation == KV_SET) {
		reply->error = set(item, request, size);
	} else if (!item) {
		reply->error = ENOENT;
	} else if (request->operation == KV_DELETE) {
		reply->error = forget(item);
	} else if (request->operation == KV_GRANT) {
		reply->error = share(item, peer, request->identity);
		reply->ticket = last_ticket[peer];
	} else if (request->operation == KV_COPY) {
		capio_copy_from(reply->value, &arena.cap, place_of(item),
				item->size);
		return item->size;
	} else {
		reply->error = EOPNOTSUPP;
	}
	return 0;
}

/* Returns false if the client has gone, talks nonsense, or does not listen. */
static bool serve(nfds_t peer)
{
	static struct kv_request request;
	static struct kv_reply reply;
	int fd = peers[peer].fd;
	ssize_t size = recv(fd, &request, sizeof(request), MSG_TRUNC);

	size -= KV_REQUEST_HEAD;
	if (size < 0 || size > KV_MAX_VALUE ||
	    !memchr(request.key, 0, KV_KEY_SIZE))
		return false;
	reply.ticket = reply.error = 0;
	size = KV_REPLY_HEAD + answer(peer, &request, size, &reply);
	return send(fd, &reply, size, MSG_NOSIGNAL) == size;
}

static void admit(void)
{
	int fd = accept4(peers[0].fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd < 0)
		return;
	if (peer_count > MAX_CLIENTS) {
		close(fd);
		return;
	}
	last_ticket[peer_count] = 0;
	peers[peer_count++] = (struct pollfd){ .fd = fd, .events = POLLIN };
}

static void dismiss(nfds_t peer)
{
	withdraw_offer(peer);
	close(peers[peer].fd);
	peers[peer] = peers[--peer_count];
	last_ticket[peer] = last_ticket[peer_count];
}

int kv_serve(int listener)
{
	if (capio_grant_create(&arena, KV_MAX_KEYS * KV_MAX_VALUE))
		return -1;
	for (size_t i = KV_MAX_KEYS; i--;) {
		items[i].next_free = free_items;
		free_items = &items[i];
	}
	peers[peer_count++] =
		(struct pollfd){ .fd = listener, .events = POLLIN };

	while (poll(peers, peer_count, -1) > 0) {
		for (nfds_t peer = peer_count - 1; peer; peer--)
			if (peers[peer].revents && !serve(peer))
				dismiss(peer);
		if (peers[0].revents)
			admit();
	}
	return capio_fail(errno, "poll: %m");
}
