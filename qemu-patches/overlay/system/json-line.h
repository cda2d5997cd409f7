/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Appends JSON Lines to a string. The text is what JSONWriter would give, which
 * allocates for each line and takes several times as long as a device access.
 *
 * A key is a literal that needs no escape, or null inside an array.
 */
#ifndef SYSTEM_JSON_LINE_H
#define SYSTEM_JSON_LINE_H

#include "qobject/json-writer.h"

static inline QEMU_ALWAYS_INLINE void json_append(GString *json,
                                                  const char *text,
                                                  size_t length)
{
    if (likely(json->len + length < json->allocated_len)) {
        memcpy(json->str + json->len, text, length);
        json->len += length;
        json->str[json->len] = '\0';
    } else {
        g_string_append_len(json, text, length);
    }
}

static inline QEMU_ALWAYS_INLINE void json_text(GString *json, const char *text)
{
    json_append(json, text, strlen(text));
}

static inline QEMU_ALWAYS_INLINE void json_key(GString *json, const char *key)
{
    char last = json->len ? json->str[json->len - 1] : '\n';

    if (last != '\n' && last != '{' && last != '[') {
        json_text(json, ", ");
    }
    if (key) {
        json_text(json, "\"");
        json_text(json, key);
        json_text(json, "\": ");
    }
}

static inline QEMU_ALWAYS_INLINE void json_open(GString *json, const char *key,
                                                char bracket)
{
    json_key(json, key);
    json_append(json, &bracket, 1);
}

static inline void json_end_line(GString *json)
{
    json_text(json, "}\n");
}

static inline QEMU_ALWAYS_INLINE void json_null(GString *json, const char *key)
{
    json_key(json, key);
    json_text(json, "null");
}

static inline QEMU_ALWAYS_INLINE void json_bool(GString *json, const char *key,
                                                bool value)
{
    json_key(json, key);
    json_text(json, value ? "true" : "false");
}

static inline QEMU_ALWAYS_INLINE void json_number(GString *json,
                                                  const char *key,
                                                  uint64_t value)
{
    char text[20], *end = text + sizeof(text), *digit = end;

    do {
        *--digit = '0' + value % 10;
        value /= 10;
    } while (value);
    json_key(json, key);
    json_append(json, digit, end - digit);
}

/* A string, because many JSON readers round numbers above 2^53. */
static inline QEMU_ALWAYS_INLINE void json_hex(GString *json, const char *key,
                                               __uint128_t value)
{
    char text[32], *end = text + sizeof(text), *digit = end;

    do {
        *--digit = "0123456789abcdef"[value % 16];
        value /= 16;
    } while (value);
    json_key(json, key);
    json_text(json, "\"0x");
    json_append(json, digit, end - digit);
    json_text(json, "\"");
}

static void json_quote(GString *json, const char *value)
{
    const char *end = value;

    while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\') {
        end++;
    }
    if (*end) {
        g_autoptr(JSONWriter) escaped = json_writer_new(false);

        json_writer_str(escaped, NULL, value);
        json_text(json, json_writer_get(escaped));
    } else {
        json_text(json, "\"");
        json_append(json, value, end - value);
        json_text(json, "\"");
    }
}

/* Null if @value is. */
static inline QEMU_ALWAYS_INLINE void json_string(GString *json,
                                                  const char *key,
                                                  const char *value)
{
    if (value) {
        json_key(json, key);
        json_quote(json, value);
    } else {
        json_null(json, key);
    }
}

#endif
