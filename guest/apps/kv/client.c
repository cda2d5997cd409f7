// SPDX-License-Identifier: BSD-2-Clause
#include <capio/grant.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "../common/rendezvous.h"
#include "protocol.h"

/* How often a value may change under one read, before we settle for a copy. */
#define MAX_TRIES 3

struct cached {
	char key[KV_KEY_SIZE];
	struct capio_grant grant;
};

struct kv {
	int fd;
	void *cache;
	struct kv_request request;
	struct kv_reply reply;
};

struct kv *kv_connect(const char *name)
{
	struct kv *kv = calloc(1, sizeof(*kv));

	if (!kv)
		capio_fail(ENOMEM, "cannot reach %s: %m", name);
	else if (!capio_grant_identity(&kv->request.identity) &&
		 (kv->fd = rendezvous_connect(name)) >= 0)
		return kv;
	free(kv);
	return NULL;
}

/* Sends @size bytes of the request's value, and returns the size of the reply's. */
static ssize_t call(struct kv *kv, enum kv_operation operation, const char *key,
		    size_t size)
{
	ssize_t got = -1;
	int error;

	if (strlen(key) >= KV_KEY_SIZE)
		return capio_fail(ENAMETOOLONG,
				  "a key has at most %d characters",
				  KV_KEY_SIZE - 1);
	strcpy(kv->request.key, key);
	kv->request.operation = operation;
	if (send(kv->fd, &kv->request, KV_REQUEST_HEAD + size, MSG_NOSIGNAL) >=
	    0)
		do
			got = recv(kv->fd, &kv->reply, sizeof(kv->reply), 0);
		while (got < 0 && errno == EINTR);
	if (got < (ssize_t)KV_REPLY_HEAD)
		return capio_fail(ECONNRESET, "the server does not answer");
	error = kv->reply.error;
	if (error)
		return capio_fail(error, "%s",
				  error == ENOENT ? "there is no such key" :
				  error == ENOSPC ? "the store is full" :
						    strerror(error));
	return got - KV_REPLY_HEAD;
}

int kv_set(struct kv *kv, const char *key, const void *value, size_t size)
{
	if (!size || size > KV_MAX_VALUE)
		return capio_fail(EMSGSIZE, "a value has 1 to %d bytes",
				  KV_MAX_VALUE);
	memcpy(kv->request.value, value, size);
	return call(kv, KV_SET, key, size) < 0 ? -1 : 0;
}

int kv_delete(struct kv *kv, const char *key)
{
	return call(kv, KV_DELETE, key, 0) < 0 ? -1 : 0;
}

ssize_t kv_ask(struct kv *kv, const char *key, char value[KV_MAX_VALUE])
{
	ssize_t size = call(kv, KV_COPY, key, 0);

	if (size > 0)
		memcpy(value, kv->reply.value, size);
	return size;
}

static struct cached *fetch(struct kv *kv, const char *key)
{
	struct cached *cached;

	if (call(kv, KV_GRANT, key, 0) < 0)
		return NULL;
	cached = malloc(sizeof(*cached));
	if (!cached) {
		capio_fail(ENOMEM, "cannot cache a grant: %m");
		return NULL;
	}
	strcpy(cached->key, key);
	if (!capio_grant_accept(&cached->grant, kv->reply.ticket)) {
		if (cached->grant.info.size > KV_MAX_VALUE)
			capio_fail(EPROTO, "the server's value is too long");
		else if (!tsearch(cached, &kv->cache, kv_compare))
			capio_fail(ENOMEM, "cannot cache a grant: %m");
		else
			return cached;
		capio_grant_revoke(&cached->grant);
	}
	free(cached);
	return NULL;
}

static ssize_t read_in_place(struct kv *kv, const char *key, char *value)
{
	struct cached **found = tfind(key, &kv->cache, kv_compare);
	struct cached *cached = found ? *found : fetch(kv, key);

	if (!cached)
		return -1;
	if (!capio_grant_read(&cached->grant, 0, value,
			      cached->grant.info.size))
		return cached->grant.info.size;
	tdelete(cached, &kv->cache, kv_compare);
	free(cached);
	return -1;
}

ssize_t kv_get(struct kv *kv, const char *key, char value[KV_MAX_VALUE])
{
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		ssize_t size = read_in_place(kv, key, value);

		if (size >= 0 || errno != EKEYREVOKED)
			return size;
	}
	return kv_ask(kv, key, value);
}
