// SPDX-License-Identifier: BSD-2-Clause
/* Work that needs Morello. */
#include <capio/capio.h>
#include <err.h>
#include <signal.h>
#include <stdlib.h>

#include "bench.h"

#define PAGE	       4096
#define SLOTS_PER_PAGE (PAGE / sizeof(struct morello_cap))
#define TABLE_SLOTS    1024
#define BATCH	       16

static const struct capio_slice *slice(const struct capio *card,
				       const char *name)
{
	const struct capio_slice *found = card ? capio_slice(card, name) : NULL;

	if (!found)
		errx(EXIT_FAILURE, "%s", capio_error());
	return found;
}

/*
 * As a driver does, @count times: fill in a batch of descriptors and buffers,
 * read each back, and then read one register.
 */
uint64_t bench_slices(size_t count)
{
	struct capio *card = capio_open("e1000e", CAPIO_DEFAULT_ROLE);
	const struct capio_slice *lengths = slice(card, "TXD_LENGTH");
	const struct capio_slice *buffers = slice(card, "TX_BUFFER");
	const struct capio_slice *tail = slice(card, "TDT");
	uint64_t sum = 0;

	bench_start();
	for (size_t i = 0; i < count; i++) {
		for (size_t n = 0; n < BATCH; n++) {
			capio_write16(lengths, n, i);
			capio_write64(buffers, n, sum);
			sum += capio_read16(lengths, n);
			sum += capio_read64(buffers, n) >> 8;
		}
		sum += capio_read32(tail, 0);
	}
	bench_stop();
	return sum;
}

/* Reverses a table of different capabilities into another, @count times. */
uint64_t bench_capabilities(size_t count)
{
	struct morello_cap *from = bench_pages(TABLE_SLOTS * sizeof(*from));
	struct morello_cap *to = bench_pages(TABLE_SLOTS * sizeof(*to));
	uint64_t sum = 0;

	for (size_t n = 0; n < TABLE_SLOTS; n++) {
		morello_get_ddc(&from[n]);
		morello_derive(&from[n], &from[n], n * PAGE, n * 64,
			       MORELLO_PERM_GLOBAL | MORELLO_PERM_LOAD);
	}
	bench_start();
	for (size_t i = 0; i < count; i++) {
		struct morello_cap *filled = to;

		for (size_t n = 0; n < TABLE_SLOTS; n++)
			morello_copy(&to[TABLE_SLOTS - 1 - n], &from[n]);
		to = from;
		from = filled;
	}
	bench_stop();
	for (size_t n = 0; n < TABLE_SLOTS; n++)
		sum += n * morello_tag(&from[n]) * morello_length(&from[n]);
	return sum;
}

/* Stops while it holds @count pages, and again once each has a tag in it. */
uint64_t bench_tag_pages(size_t count)
{
	struct morello_cap *slots = bench_pages(count * PAGE);
	uint64_t tags = 0;

	raise(SIGSTOP);
	for (size_t i = 0; i < count; i++)
		morello_get_ddc(&slots[i * SLOTS_PER_PAGE]);
	raise(SIGSTOP);
	for (size_t i = 0; i < count; i++)
		tags += morello_tag(&slots[i * SLOTS_PER_PAGE]);
	return tags;
}

/* The length of DDC or of PCC, whichever is longer. */
uint64_t bench_widest_root(size_t count)
{
	struct morello_cap ddc, pcc;
	uint64_t data, code;

	(void)count;
	morello_get_ddc(&ddc);
	morello_get_pcc(&pcc);
	data = morello_length(&ddc);
	code = morello_length(&pcc);
	return data > code ? data : code;
}
