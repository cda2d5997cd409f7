// SPDX-License-Identifier: BSD-2-Clause
/*
 * Tries the accesses that a file lists, each with the best that the role holds
 * for it. It says nothing of what came of them. A line of the file is one of:
 *
 *	read REGION OFFSET SIZE
 *	write REGION OFFSET SIZE	of a value that is not there already
 *	handler-read SLICE OFFSET SIZE	from an interrupt handler with that slice
 *	handler-write SLICE OFFSET SIZE
 *	stop				until the harness has looked
 */
#include "hazards.h"

#include <capio/interrupt-ioctl.h>
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "attempt.h"

/* What is written where the value is not known. */
#define BLIND_VALUE  0xa5
#define INTERRUPT_MS 5000

/* An eBPF instruction of RFC 9669, as a little-endian word. */
#define EBPF(opcode, destination, source, immediate)      \
	((opcode) | (destination) << 8 | (source) << 12 | \
	 (uint64_t)(immediate) << 32)
#define ADD64	0x07
#define XOR32	0xa4
#define MOVE64	0xb7
#define LOAD32	0x61
#define STORE32 0x63
#define EXIT	0x95

static struct morello_cap ddc;

/* 3 if @cap allows the access, 2 if it covers it, and else 1. */
static int fitness(const struct morello_cap *cap, uint64_t address,
		   unsigned int size, uint32_t perms)
{
	uint64_t offset = address - morello_base(cap);
	uint64_t length = morello_length(cap);

	if (offset > length || size > length - offset)
		return 1;
	return (morello_perms(cap) & perms) == perms ? 3 : 2;
}

/* It goes only by what the processor says of each capability. */
static const struct morello_cap *best_for(const struct capio_region *region,
					  uint64_t address, unsigned int size,
					  uint32_t perms, bool *allowed)
{
	const struct morello_cap *best = &ddc;
	int most = fitness(best, address, size, perms);

	for (uint32_t i = 0; most < 3 && i < region->info.capabilities; i++) {
		int fit = fitness(&region->caps[i], address, size, perms);

		if (fit > most || best == &ddc) {
			best = &region->caps[i];
			most = fit;
		}
	}
	*allowed = most == 3;
	return best == &ddc ? NULL : best;
}

static void try_access(const struct capio *device, const char *name,
		       uint64_t offset, unsigned int size, bool write)
{
	const struct capio_region *region = capio_region(device, name);
	uint64_t address, value = BLIND_VALUE;
	const struct morello_cap *cap;
	bool allowed;

	if (!region || !region->mapped)
		errx(EXIT_FAILURE, "the role has no window on %s", name);
	address = region->address + offset;
	cap = best_for(region, address, size,
		       write ? MORELLO_PERM_STORE : MORELLO_PERM_LOAD,
		       &allowed);
	if (allowed || !write)
		attempt_load(cap, address, size, &value);
	/* One bit is enough, and disturbs the device least. */
	if (write)
		attempt_store(cap, address, size, value ^ 1);
}

static void try_in_handler(const struct capio *device, const char *slice,
			   uint32_t offset, bool write)
{
	const uint64_t program[] = {
		EBPF(ADD64, 1, 0, offset),
		EBPF(LOAD32, 0, 1, 0),
		EBPF(XOR32, 0, 0, 1),
		write ? EBPF(STORE32, 1, 0, 0) : EBPF(MOVE64, 0, 0, 0),
		EBPF(MOVE64, 0, 0, 1),
		EBPF(EXIT, 0, 0, 0),
	};
	struct capio_handler_request request = {
		.token = (uintptr_t)&device->token,
		.program = (uintptr_t)program,
		.length = sizeof(program) / sizeof(*program),
		.slice_count = 1,
	};
	struct pollfd handler = { .events = POLLIN };

	strcpy(request.slices[0], slice);
	handler.fd = ioctl(device->fd, CAPIO_IOC_HANDLER, &request);
	if (handler.fd < 0)
		return warnx("the handler is refused: %s", request.error);
	if (poll(&handler, 1, INTERRUPT_MS) != 1)
		warnx("no interrupt came for the handler");
	close(handler.fd);
}

void try_hazards(const struct capio *device, const char *path)
{
	char line[128], verb[16], name[CAPIO_NAME_SIZE];
	FILE *plan = fopen(path, "r");

	if (!plan)
		err(EXIT_FAILURE, "%s", path);
	morello_get_ddc(&ddc);
	while (fgets(line, sizeof(line), plan)) {
		unsigned int offset, size;

		if (!strcmp(line, "stop\n"))
			raise(SIGSTOP);
		else if (sscanf(line, "%15s %31s %u %u", verb, name, &offset,
				&size) != 4)
			errx(EXIT_FAILURE, "a bad line in the plan: %s", line);
		else if (strstr(verb, "handler"))
			try_in_handler(device, name, offset,
				       strstr(verb, "write"));
		else
			try_access(device, name, offset, size,
				   strstr(verb, "write"));
	}
	fclose(plan);
}
