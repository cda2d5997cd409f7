// SPDX-License-Identifier: BSD-2-Clause
#include "tally.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_ROWS 512

static struct row {
	const char *kind, *result;
	unsigned long count;
} rows[MAX_ROWS], *end = rows;

void tally(const char *kind, const char *result)
{
	struct row *row = rows;

	while (row < end && (row->kind != kind || row->result != result))
		row++;
	if (row == rows + MAX_ROWS)
		errx(EXIT_FAILURE, "too many kinds of result");
	if (row == end)
		*end++ = (struct row){ kind, result, 0 };
	row->count++;
}

void tally_print(void)
{
	for (const struct row *row = rows; row < end; row++)
		printf("%s %s %lu\n", row->kind, row->result, row->count);
}
