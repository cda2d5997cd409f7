/* SPDX-License-Identifier: BSD-2-Clause */
/* One message each way. A value takes up the rest of its message. */
#ifndef APPS_KV_PROTOCOL_H
#define APPS_KV_PROTOCOL_H

#include <stdint.h>
#include <string.h>

#include "kv.h"

enum kv_operation {
	KV_SET,
	KV_DELETE,
	KV_COPY,
	KV_GRANT,
};

struct kv_request {
	uint64_t identity;
	uint32_t operation;
	char key[KV_KEY_SIZE];
	char value[KV_MAX_VALUE];
};

struct kv_reply {
	uint64_t ticket;
	int32_t error;
	char value[KV_MAX_VALUE];
};

#define KV_REQUEST_HEAD offsetof(struct kv_request, value)
#define KV_REPLY_HEAD	offsetof(struct kv_reply, value)

/* For tsearch(), over keys and structures that begin with one. */
static inline int kv_compare(const void *one, const void *other)
{
	return strcmp(one, other);
}

#endif
