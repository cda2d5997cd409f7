// SPDX-License-Identifier: BSD-2-Clause
#include "record.h"

#include <err.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The virtio console driver takes this much in one write. */
#define RECORD_MAX 32768
/* A process can make more grants than a record holds. */
#define GRANTS_MAX 16384

static char record[RECORD_MAX];
static size_t used;

static void put(char c)
{
	if (used == sizeof(record))
		errx(EXIT_FAILURE, "a record is longer than %d bytes",
		     RECORD_MAX);
	record[used++] = c;
}

__attribute__((format(printf, 1, 2))) static void put_format(const char *format,
							     ...)
{
	char text[64];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	for (const char *c = text; *c; c++)
		put(*c);
}

static void put_quoted(const char *data, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	put('"');
	for (size_t i = 0; i < size; i++) {
		unsigned char c = data[i];

		if (c >= ' ' && c <= '~' && c != '"' && c != '\\') {
			put(c);
			continue;
		}
		for (const char *escape = "\\u00"; *escape; escape++)
			put(*escape);
		put(digits[c / 16]);
		put(digits[c % 16]);
	}
	put('"');
}

void record_begin(const char *kind)
{
	used = 0;
	put_format("{\"record\":\"%s\"", kind);
}

void record_number(const char *key, long long value)
{
	put_format(",\"%s\":%lld", key, value);
}

void record_address(const char *key, unsigned long long value)
{
	put_format(",\"%s\":\"0x%llx\"", key, value);
}

void record_addresses(const char *key, const unsigned long long *values,
		      size_t count)
{
	put_format(",\"%s\":[", key);
	for (size_t i = 0; i < count; i++)
		put_format("%s\"0x%llx\"", i ? "," : "", values[i]);
	put(']');
}

void record_bytes(const char *key, const char *data, size_t size)
{
	put_format(",\"%s\":", key);
	put_quoted(data, size);
}

void record_string(const char *key, const char *text)
{
	record_bytes(key, text, strlen(text));
}

void record_send(void)
{
	put_format("}\n");
	if (write(RECORD_FD, record, used) != (ssize_t)used)
		err(EXIT_FAILURE, "cannot write to the results channel");
}

static bool put_file(const char *key, const char *path, size_t limit)
{
	static char text[RECORD_MAX];
	FILE *file = fopen(path, "re");

	if (!file)
		return false;
	record_bytes(key, text, fread(text, 1, limit, file));
	fclose(file);
	return true;
}

void record_layout(void)
{
	record_begin("layout");
	if (put_file("regions", "/proc/capio/regions", RECORD_MAX) &&
	    put_file("windows", "/proc/capio/windows", RECORD_MAX) &&
	    put_file("grants", "/proc/capio/grants", GRANTS_MAX))
		record_send();
	/* Second, so that a window that closes meanwhile is in one of the two. */
	record_begin("closed");
	if (put_file("windows", "/proc/capio/closed", RECORD_MAX))
		record_send();
}
