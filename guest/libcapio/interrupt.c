// SPDX-License-Identifier: BSD-2-Clause
#include <capio/interrupt-ioctl.h>
#include <capio/interrupt.h>

#include <elf.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define INSTRUCTION_SIZE 8

static bool holds(const struct capio_object *object, uint64_t offset,
		  uint64_t size)
{
	uint64_t total = object->end - object->start;

	return offset <= total && size <= total - offset;
}

static bool read_header(const struct capio_object *object, Elf64_Ehdr *header)
{
	if (!holds(object, 0, sizeof(*header)))
		return false;
	memcpy(header, object->start, sizeof(*header));
	return !memcmp(header->e_ident, ELFMAG, SELFMAG) &&
	       header->e_ident[EI_CLASS] == ELFCLASS64 &&
	       header->e_machine == EM_BPF &&
	       holds(object, header->e_shoff,
		     header->e_shnum * sizeof(Elf64_Shdr));
}

static Elf64_Shdr section_at(const struct capio_object *object,
			     const Elf64_Ehdr *header, size_t index)
{
	Elf64_Shdr section;

	memcpy(&section,
	       object->start + header->e_shoff + index * sizeof(section),
	       sizeof(section));
	return section;
}

/* Points @request at the object's instructions, or says what is wrong. */
static const char *find_program(const struct capio_object *object,
				struct capio_handler_request *request)
{
	Elf64_Ehdr header;
	size_t code = 0;

	if (!read_header(object, &header))
		return "it is not a whole file from `capio cc --handler`";
	for (size_t i = 1; i < header.e_shnum; i++) {
		Elf64_Shdr section = section_at(object, &header, i);

		if (!(section.sh_flags & SHF_EXECINSTR) || !section.sh_size)
			continue;
		if (code)
			return "it has code in more than one section";
		if (!holds(object, section.sh_offset, section.sh_size) ||
		    section.sh_size % INSTRUCTION_SIZE ||
		    section.sh_size > UINT32_MAX)
			return "its file is damaged";
		code = i;
		request->program = (uintptr_t)object->start + section.sh_offset;
		request->length = section.sh_size / INSTRUCTION_SIZE;
	}
	if (!code)
		return "it has no function";
	for (size_t i = 1; i < header.e_shnum; i++) {
		Elf64_Shdr section = section_at(object, &header, i);

		if (section.sh_type == SHT_REL && section.sh_info == code)
			return "it refers to a global variable, a table or another function";
	}
	return NULL;
}

static const char *name_slices(struct capio_handler_request *request,
			       va_list names)
{
	for (const char *name; (name = va_arg(names, const char *));) {
		if (request->slice_count == CAPIO_HANDLER_SLICES)
			return "it cannot have so many slices";
		if (strlen(name) >= CAPIO_NAME_SIZE)
			return "the name of a slice is too long";
		strcpy(request->slices[request->slice_count++], name);
	}
	return NULL;
}

static struct capio_handler *refused(const struct capio *capio, int error,
				     const char *why)
{
	capio_fail(error, "%s: cannot install the handler: %s", capio->device,
		   *why ? why : strerror(error));
	return NULL;
}

struct capio_handler *capio_install_handler(const struct capio *capio,
					    const struct capio_object *object,
					    ...)
{
	struct capio_handler_request request = {
		.token = (uintptr_t)&capio->token,
	};
	struct capio_handler *handler;
	const char *wrong;
	va_list names;

	va_start(names, object);
	wrong = name_slices(&request, names) ?: find_program(object, &request);
	va_end(names);
	if (wrong)
		return refused(capio, EINVAL, wrong);

	handler = malloc(sizeof(*handler));
	if (!handler)
		return refused(capio, ENOMEM, "");
	memcpy(handler->slices, request.slices, sizeof(handler->slices));
	handler->fd = ioctl(capio->fd, CAPIO_IOC_HANDLER, &request);
	if (handler->fd < 0) {
		refused(capio, errno, request.error);
		free(handler);
		return NULL;
	}
	return handler;
}

static int strayed(const struct capio_handler *handler,
		   const struct capio_handler_access *access)
{
	const char *slice =
		access->argument ? handler->slices[access->argument - 1] : "";
	long offset = access->offset;

	return capio_fail(
		EFAULT,
		"the handler was stopped: instruction %u may not %s %s%c%#lx",
		access->instruction, access->write ? "write" : "read",
		*slice ? slice : "null", offset < 0 ? '-' : '+', labs(offset));
}

static const char *why_not_woken(int error)
{
	switch (error) {
	case ENODEV:
		return "the role has ended";
	case EPERM:
		return "the handler is another process's";
	default:
		return strerror(error);
	}
}

int capio_await_interrupt(const struct capio_handler *handler,
			  struct capio_wakeup *wakeup)
{
	struct capio_wakeup unwanted;

	wakeup = wakeup ?: &unwanted;
	if (read(handler->fd, wakeup, sizeof(*wakeup)) < 0)
		return capio_fail(errno, "cannot wait for an interrupt: %s",
				  why_not_woken(errno));
	return wakeup->stopped ? strayed(handler, &wakeup->fault) : 0;
}

void capio_remove_handler(struct capio_handler *handler)
{
	if (handler)
		close(handler->fd);
	free(handler);
}
