/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A key-value store whose clients read values where they lie. The server never
 * changes a value that a grant covers: it revokes first. So a read through a
 * cached grant either gives the whole current value, or fails and is asked for
 * again.
 *
 * A function that fails returns -1 or NULL, and sets errno and capio_error().
 * ENOENT means that there is no such key.
 */
#ifndef APPS_KV_KV_H
#define APPS_KV_KV_H

#include <stddef.h>
#include <sys/types.h>

#define KV_KEY_SIZE  32 /* with its NUL */
#define KV_MAX_VALUE 1024
#define KV_MAX_KEYS  1024

/* Serves those who connect to @listener. Returns only if it fails. */
int kv_serve(int listener);

/* For one thread. */
struct kv;

struct kv *kv_connect(const char *name);
int kv_set(struct kv *kv, const char *key, const void *value, size_t size);
int kv_delete(struct kv *kv, const char *key);
/* These two return the value's size. The second has the server send a copy. */
ssize_t kv_get(struct kv *kv, const char *key, char value[KV_MAX_VALUE]);
ssize_t kv_ask(struct kv *kv, const char *key, char value[KV_MAX_VALUE]);

#endif
