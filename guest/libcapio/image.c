// SPDX-License-Identifier: BSD-2-Clause
/*
 * Puts an application into memory of its own. The file may be hostile, so this
 * reads the headers and no more: the application relocates itself, once inside.
 */
#include "gate.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096
/* Bounds on whole pages are exact below this length. */
#define LIMIT	    (16 << 20)
#define MAX_HEADERS 16

/* The audit finds a compartment in /proc/PID/maps by this name. */
#define MAPPING_NAME "capio-compartment"

/* With no StoreLocalCap, the application has nowhere to keep a loan. */
#define DDC_PERMS                                                       \
	(MORELLO_PERM_GLOBAL | MORELLO_PERM_LOAD | MORELLO_PERM_STORE | \
	 MORELLO_PERM_LOAD_CAP | MORELLO_PERM_STORE_CAP |               \
	 MORELLO_PERM_MUTABLE_LOAD)
/* Load is for literal pools. With no Executive, the mode is Restricted. */
#define PCC_PERMS \
	(MORELLO_PERM_GLOBAL | MORELLO_PERM_LOAD | MORELLO_PERM_EXECUTE)

struct image {
	const char *path;
	int fd;
	Elf64_Addr entry;
	Elf64_Phdr data, code;
};

static size_t whole_pages(size_t size)
{
	return (size + PAGE - 1) / PAGE * PAGE;
}

static int reject(const struct image *image, const char *why)
{
	return capio_fail(ENOEXEC, "%s is not an application: %s", image->path,
			  why);
}

static int read_at(const struct image *image, void *into, size_t size,
		   uint64_t offset)
{
	ssize_t got =
		offset > INT32_MAX ? 0 : pread(image->fd, into, size, offset);

	if (got < 0)
		return capio_fail(errno, "cannot read %s: %m", image->path);
	return (size_t)got < size ? reject(image, "it is cut short") : 0;
}

static int read_headers(struct image *image)
{
	Elf64_Phdr headers[MAX_HEADERS], *data = &image->data;
	Elf64_Phdr *code = &image->code;
	size_t loads = 0;
	Elf64_Ehdr elf;

	if (read_at(image, &elf, sizeof(elf), 0))
		return -1;
	if (memcmp(elf.e_ident, ELFMAG, SELFMAG) ||
	    elf.e_ident[EI_CLASS] != ELFCLASS64 ||
	    elf.e_machine != EM_AARCH64 ||
	    elf.e_phentsize != sizeof(*headers) || elf.e_phnum > MAX_HEADERS)
		return reject(image, "it is no ELF file for AArch64");
	if (read_at(image, headers, elf.e_phnum * sizeof(*headers),
		    elf.e_phoff))
		return -1;
	for (size_t i = 0; i < elf.e_phnum; i++)
		if (headers[i].p_type == PT_LOAD)
			*(loads++ ? code : data) = headers[i];

	if (elf.e_type != ET_DYN || loads != 2 || data->p_vaddr ||
	    data->p_flags != (PF_R | PF_W) || code->p_flags != (PF_R | PF_X))
		return reject(
			image,
			"link it with -nostdlib -static-pie -Tapplication.ld");
	if (data->p_filesz > data->p_memsz || data->p_memsz > code->p_vaddr ||
	    code->p_vaddr % PAGE || code->p_filesz != code->p_memsz)
		return reject(image, "its segments do not fit together");
	if (elf.e_entry - code->p_vaddr >= code->p_memsz || elf.e_entry % 4)
		return reject(image, "its entry is no instruction of its own");
	image->entry = elf.e_entry;
	return 0;
}

/* Private memory, which holds tags. The file gives it nothing but a name. */
static char *map_memory(size_t size)
{
	int fd = memfd_create(MAPPING_NAME, MFD_CLOEXEC);
	void *memory = MAP_FAILED;

	if (fd < 0)
		return NULL;
	if (!ftruncate(fd, size))
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE,
			      fd, 0);
	close(fd);
	return memory == MAP_FAILED ? NULL : memory;
}

static int place(struct capio_compartment *compartment,
		 const struct image *image, size_t stack_size)
{
	struct morello_cap *ddc = &compartment->ddc, *pcc = &compartment->pcc;
	size_t below = whole_pages(stack_size) + INBOX_SIZE;
	size_t data_size = below + image->code.p_vaddr;
	size_t code_size = whole_pages(image->code.p_memsz);
	char *base, *code;

	/* The first three keep the sums from wrapping. */
	if (stack_size >= LIMIT || image->code.p_vaddr >= LIMIT ||
	    image->code.p_memsz >= LIMIT || data_size >= LIMIT ||
	    code_size >= LIMIT)
		return capio_fail(
			EFBIG,
			"%s is too large: its code, and its data with its stack, must each be under %d MiB",
			image->path, LIMIT >> 20);

	compartment->size = data_size + code_size;
	compartment->memory = map_memory(compartment->size);
	if (!compartment->memory)
		return capio_fail(errno, "no memory for %s: %m", image->path);
	base = compartment->memory + below;
	code = compartment->memory + data_size;
	compartment->inbox = (struct inbox *)(base - INBOX_SIZE);

	if (read_at(image, base, image->data.p_filesz, image->data.p_offset) ||
	    read_at(image, code, image->code.p_filesz, image->code.p_offset))
		return -1;
	__builtin___clear_cache(code, code + code_size);
	if (mprotect(code, code_size, PROT_READ | PROT_EXEC))
		return capio_fail(errno, "cannot protect %s: %m", image->path);

	morello_get_ddc(ddc);
	morello_get_pcc(pcc);
	if (!morello_derive(ddc, ddc, (uintptr_t)compartment->memory, data_size,
			    DDC_PERMS) ||
	    !morello_derive(pcc, pcc, (uintptr_t)code, code_size, PCC_PERMS))
		return capio_fail(
			EPERM, "the caller's own DDC and PCC do not cover %s",
			image->path);
	morello_set_address(pcc, pcc, (uintptr_t)base + image->entry);
	return 0;
}

int capio_load_application(struct capio_compartment *compartment,
			   size_t stack_size)
{
	struct image image = {
		.path = compartment->path,
		/* Or a FIFO would hold the driver up for ever. */
		.fd = open(compartment->path,
			   O_RDONLY | O_CLOEXEC | O_NONBLOCK),
	};
	int result;

	if (image.fd < 0)
		return capio_fail(errno, "cannot open %s: %m", image.path);
	result = read_headers(&image) ?: place(compartment, &image, stack_size);
	close(image.fd);
	return result;
}
