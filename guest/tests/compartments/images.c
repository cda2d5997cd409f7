// SPDX-License-Identifier: BSD-2-Clause
/* Files that are no application. */
#include "support.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define EDITED "/tmp/edited-application"

static union {
	struct {
		Elf64_Ehdr elf;
		Elf64_Phdr data, code;
	};
	uint64_t words[8192];
} image;
static ssize_t size;

static void start_again(void)
{
	int fd = open(SUBJECT, O_RDONLY);

	size = read(fd, &image, sizeof(image));
	CHECK(size > 0 && !close(fd));
	CHECK_EQUAL(image.code.p_flags, PF_R | PF_X);
}

static struct capio_compartment *open_edited(void)
{
	int fd = creat(EDITED, 0600);

	CHECK(write(fd, &image, size) == size && !close(fd));
	return capio_compartment_open(EDITED, 0, NULL, NULL);
}

#define CHECK_EDIT(edit, error, text)                       \
	do {                                                \
		start_again();                              \
		edit;                                       \
		CHECK_REFUSED(!open_edited(), error, text); \
	} while (0)

TEST(a_bad_image_is_refused_with_the_reason)
{
	CHECK_EDIT(size = 10, ENOEXEC, "cut short");
	CHECK_EDIT(size = image.code.p_offset + 4, ENOEXEC, "cut short");
	CHECK_EDIT(image.data.p_offset = -1, ENOEXEC, "cut short");
	CHECK_EDIT(image.elf.e_machine = EM_X86_64, ENOEXEC, "for AArch64");
	CHECK_EDIT(image.code.p_flags |= PF_W, ENOEXEC, "application.ld");
	CHECK_EDIT(image.data.p_filesz = -1, ENOEXEC, "do not fit");
	CHECK_EDIT(image.data.p_memsz = -1, ENOEXEC, "do not fit");
	CHECK_EDIT(image.elf.e_entry = 0, ENOEXEC, "its entry");
	CHECK_EDIT(image.elf.e_entry++, ENOEXEC, "its entry");
	CHECK_EDIT(image.code.p_memsz = image.code.p_filesz = -1, EFBIG,
		   "under 16 MiB");
}

TEST(what_is_no_image_is_refused_with_the_reason)
{
	CHECK_REFUSED(!capio_compartment_open("/none", 0, NULL, NULL), ENOENT,
		      "cannot open /none");
	CHECK_REFUSED(!capio_compartment_open("/tmp", 0, NULL, NULL), EISDIR,
		      "cannot read /tmp");
	CHECK_REFUSED(!capio_compartment_open("/proc/self/exe", 0, NULL, NULL),
		      ENOEXEC, "application.ld");
	CHECK(!mkfifo("/tmp/application-fifo", 0600));
	CHECK_REFUSED(
		!capio_compartment_open("/tmp/application-fifo", 0, NULL, NULL),
		ESPIPE, "cannot read");
	CHECK_REFUSED(!capio_compartment_open(SUBJECT, -1, NULL, NULL), EFBIG,
		      "under 16 MiB");
}

TEST(the_largest_stack_has_exact_bounds)
{
	struct capio_compartment *subject;
	size_t stack;

	start_again();
	stack = (16 << 20) - 2 * 4096 - image.code.p_vaddr;
	subject = capio_compartment_open(SUBJECT, stack, NULL, NULL);
	CHECK(subject && call(subject, COUNT, NULL, 0) == 1);
	CHECK_REFUSED(!capio_compartment_open(SUBJECT, stack + 1, NULL, NULL),
		      EFBIG, "under 16 MiB");
}

TEST(no_edit_of_the_headers_harms_the_loader)
{
	static const uint64_t edges[] = { 0, 1, 4096, 1 << 23, -4096, -1 };
	size_t words = (sizeof(image.elf) + 2 * sizeof(image.data)) / 8;
	size_t refused = 0;

	for (size_t word = 0; word < words; word++) {
		for (size_t i = 0; i < sizeof(edges) / sizeof(*edges); i++) {
			struct capio_compartment *loaded;

			start_again();
			image.words[word] = edges[i];
			loaded = open_edited();
			refused += !loaded;
			if (loaded)
				CHECK(!capio_compartment_close(loaded));
			else
				CHECK(errno == ENOEXEC || errno == EFBIG);
		}
	}
	CHECK(refused > words);
}
