// SPDX-License-Identifier: BSD-2-Clause
/* Tags last in a process's own memory, and exist nowhere else. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "support.h"

#define SLOTS (PAGE / sizeof(struct morello_cap))

/* Leaves every third slot untagged, so a copy can err either way. */
static void fill(struct morello_cap *page)
{
	for (size_t i = 0; i < SLOTS; i++) {
		make_sample(&page[i], i);
		if (i % 3 == 1)
			page[i].bits[0]++;
	}
}

static void check_filled(const struct morello_cap *page)
{
	struct morello_cap expected[SLOTS];

	fill(expected);
	CHECK(morello_tag(&page[0]));
	for (size_t i = 0; i < SLOTS; i++)
		CHECK(morello_equal(&page[i], &expected[i]));
}

static size_t count_tags(const struct morello_cap *slots, size_t pages)
{
	size_t count = 0;

	for (size_t i = 0; i < pages * SLOTS; i++)
		count += morello_tag(&slots[i]);
	return count;
}

/* Rewrites a slot that has no tag, to make the page the writer's own. */
static void touch(struct morello_cap *page)
{
	volatile uint64_t *word = page[1].bits;

	*word = *word;
}

static void check_copy_on_write(struct morello_cap *page)
{
	int done[2];
	pid_t child;
	char byte;

	fill(page);

	child = fork();
	if (!child) {
		touch(page);
		check_filled(page);
		morello_clear(&page[0]);
		_exit(0);
	}
	CHECK_EQUAL(wait_for(child), 0);
	check_filled(page);

	/* Now the parent gets the copy, while the child holds the original. */
	CHECK_EQUAL(pipe(done), 0);
	child = fork();
	if (!child)
		_exit(read(done[0], &byte, 1) != 1);
	touch(page);
	check_filled(page);
	CHECK_EQUAL(write(done[1], "", 1), 1);
	CHECK_EQUAL(wait_for(child), 0);
}

TEST(tags_survive_copy_on_write_in_every_private_memory)
{
	static struct morello_cap data[SLOTS] = { { { 1 } } }, bss[SLOTS];
	struct morello_cap stack[SLOTS];

	check_copy_on_write(data);
	check_copy_on_write(bss);
	check_copy_on_write(stack);
	check_copy_on_write(malloc(PAGE));
	check_copy_on_write(map_pages(1, MAP_PRIVATE, -1));
	check_copy_on_write(map_pages(1, MAP_PRIVATE, make_file()));
}

TEST(tags_survive_mprotect_and_mremap)
{
	struct morello_cap *page = map_pages(1, MAP_PRIVATE, -1);
	void *elsewhere = map_pages(2, MAP_PRIVATE, -1);

	fill(page);
	CHECK_EQUAL(mprotect(page, PAGE, PROT_NONE), 0);
	CHECK_FAULT(CHECK(morello_tag(page)), SEGV_ACCERR, page);
	CHECK_EQUAL(mprotect(page, PAGE, PROT_READ), 0);
	check_filled(page);
	CHECK_EQUAL(mprotect(page, PAGE, PROT_READ | PROT_WRITE), 0);
	fill(page);

	CHECK_EQUAL(mremap(page, PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
			   elsewhere),
		    elsewhere);
	check_filled(elsewhere);
	fill(elsewhere + PAGE);
	check_filled(elsewhere + PAGE);
}

TEST(zero_page_stays_untagged)
{
	struct morello_cap *pages = map_pages(2, MAP_PRIVATE, -1);

	CHECK_EQUAL(count_tags(pages, 2), 0);
	fill(pages);
	check_filled(pages);
	CHECK_EQUAL(count_tags(pages + SLOTS, 1), 0);
}

TEST(recycled_pages_are_untagged)
{
	enum {
		PAGES = 64
	};
	struct morello_cap *pages = map_pages(PAGES, MAP_PRIVATE, -1);

	for (size_t i = 0; i < PAGES; i++)
		fill(pages + i * SLOTS);
	CHECK(count_tags(pages, PAGES) > PAGES);

	CHECK_EQUAL(madvise(pages, PAGES * PAGE, MADV_DONTNEED), 0);
	CHECK_EQUAL(madvise(pages, PAGES * PAGE, MADV_POPULATE_WRITE), 0);
	CHECK_EQUAL(count_tags(pages, PAGES), 0);
}

static void check_holds_no_capability(struct morello_cap *shared)
{
	static struct morello_cap cap;

	make_sample(&cap, 0);
	CHECK_FAULT(morello_copy(shared, &cap), SEGV_CAPACCESSERR, shared);
	CHECK_EQUAL(mprotect(shared, PAGE, PROT_NONE), 0);
	CHECK_EQUAL(mprotect(shared, PAGE, PROT_READ | PROT_WRITE), 0);
	CHECK_FAULT(morello_copy(shared, &cap), SEGV_CAPACCESSERR, shared);

	/* The same store goes through without the tag. */
	cap.bits[0]++;
	morello_copy(shared, &cap);
	CHECK(morello_equal(shared, &cap));
}

TEST(shared_mappings_refuse_capabilities)
{
	check_holds_no_capability(map_pages(1, MAP_SHARED, -1));
	check_holds_no_capability(map_pages(1, MAP_SHARED, make_file()));
}

TEST(private_file_mapping_keeps_its_tags_to_itself)
{
	int file = make_file();
	struct morello_cap *page = map_pages(1, MAP_PRIVATE, file);

	CHECK_EQUAL(count_tags(page, 1), 0);
	fill(page);
	check_filled(page);
	CHECK_EQUAL(count_tags(map_pages(1, MAP_PRIVATE, file), 1), 0);
}

static void check_bytes_only(const struct morello_cap *copy,
			     const struct morello_cap *page)
{
	check_filled(page);
	CHECK_EQUAL(memcmp(copy, page, PAGE), 0);
	CHECK_EQUAL(count_tags(copy, 1), 0);
}

TEST(files_and_pipes_carry_bytes_only)
{
	struct morello_cap *page = map_pages(2, MAP_PRIVATE, -1),
			   *copy = page + SLOTS;
	struct iovec iov = { page, PAGE };
	int file = make_file(), ends[2];

	fill(page);
	CHECK_EQUAL(write(file, page, PAGE), PAGE);
	check_bytes_only(map_pages(1, MAP_PRIVATE, file), page);
	check_bytes_only(map_pages(1, MAP_SHARED, file), page);
	fill(copy);
	CHECK_EQUAL(pread(file, copy, PAGE, 0), PAGE);
	check_bytes_only(copy, page);

	CHECK_EQUAL(pipe(ends), 0);
	CHECK_EQUAL(write(ends[1], page, PAGE), PAGE);
	fill(copy);
	CHECK_EQUAL(read(ends[0], copy, PAGE), PAGE);
	check_bytes_only(copy, page);

	/* Here the pipe holds the tagged page itself. */
	file = make_file();
	CHECK_EQUAL(vmsplice(ends[1], &iov, 1, SPLICE_F_GIFT), PAGE);
	CHECK_EQUAL(splice(ends[0], NULL, file, NULL, PAGE, SPLICE_F_MOVE),
		    PAGE);
	check_bytes_only(map_pages(1, MAP_PRIVATE, file), page);
}
