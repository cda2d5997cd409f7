// SPDX-License-Identifier: BSD-2-Clause
/*
 * Random requests to /dev/capio. Each starts out sound and has some fields
 * spoilt, so that most get past the first check.
 */
#include <capio/ioctl.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "fuzz.h"

#define PAGE	     4096
#define KERNEL_SPACE 0xffff000000000000
/* Operations below this are tried. One that is only refused becomes rare. */
#define OPERATIONS 16
#define PATIENCE   48

/* Three pages in a row: writable, read-only and inaccessible. */
static uint8_t *scratch;
static struct capio_slice_info *descriptions;
static bool attached = true;
static bool spoiling;

void requests_init(void)
{
	scratch = mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	descriptions = calloc(card->slice_count, sizeof(*descriptions));
	if (scratch == MAP_FAILED || !descriptions ||
	    mprotect(scratch + PAGE, PAGE, PROT_READ) ||
	    mprotect(scratch + 2 * PAGE, PAGE, PROT_NONE))
		err(EXIT_FAILURE, "cannot make scratch memory");
}

static bool spoil(uint64_t odds)
{
	return spoiling && one_in(odds);
}

/* No capability can be stored at any of these. */
static uint64_t bad_pointer(void)
{
	const uint64_t pointers[] = {
		0,
		(uintptr_t)scratch + PAGE - 1 - below(15),
		(uintptr_t)scratch + PAGE,
		(uintptr_t)scratch + 2 * PAGE - below(16),
		KERNEL_SPACE + below(1 << 24) * 16,
		-16ull,
	};

	if (card->mapping == CAPIO_MAPPING_SLICES && one_in(4))
		return morello_base(granted_capability());
	return PICK(pointers);
}

static uint64_t input(const struct morello_cap *sound)
{
	if (!spoil(4))
		return (uintptr_t)sound;
	return one_in(3) ? bad_pointer() : (uintptr_t)mangled_capability();
}

static uint64_t output(void *sound)
{
	return spoil(6) ? bad_pointer() : (uintptr_t)sound;
}

static uint32_t number(uint32_t sound)
{
	return spoil(5) ? awkward_number() : sound;
}

static void name(char field[CAPIO_NAME_SIZE], const char *sound)
{
	strcpy(field, sound);
	if (spoil(4))
		field[below(strlen(sound))] ^= 0x80 | random_bits();
	if (spoil(12))
		memset(field, 'a', CAPIO_NAME_SIZE);
}

/* Returns whether the kernel accepted it. */
static bool send(const char *kind, unsigned int command, void *request)
{
	bool of_stub = command == CAPIO_IOC_ATTACH ||
		       command == CAPIO_IOC_DETACH || command == CAPIO_IOC_CALL;
	uint64_t argument = spoil(32) ? bad_pointer() : (uintptr_t)request;
	bool accepted;

	/* A request that writes to a window is held against the manifest too. */
	begin_turn(of_stub ? TURN_OF_STUB : TURN_OF_USER);
	accepted = !ioctl(card->fd, command, argument);
	tally(kind, accepted ? "ok" : strerrorname_np(errno));
	return accepted;
}

static void attach(void)
{
	struct capio_attach_request request = { .token = output(&card->token) };

	name(request.device, card->device);
	name(request.role, card->role);
	if (send("attach", CAPIO_IOC_ATTACH, &request))
		attached = true;
}

static void describe(void)
{
	struct capio_describe_request request = { .token =
							  input(&card->token) };

	request.slices = output(descriptions);
	request.slice_count = number(card->slice_count);
	request.reserved = number(0);
	send("describe", CAPIO_IOC_DESCRIBE, &request);
}

static void map(uint32_t index)
{
	struct capio_region *region =
		&card->regions[index % card->region_count];
	struct capio_map_request request = { .token = input(&card->token) };

	request.region = index;
	request.handle = output(&region->handle);
	request.slices = output(region->caps);
	request.count = number(region->info.capabilities);
	if (send("map", CAPIO_IOC_MAP, &request)) {
		region->address = request.address;
		region->mapped = true;
	}
}

static void unmap(void)
{
	struct capio_unmap_request request = { .token = input(&card->token) };

	request.handle = one_in(8) ?
				 input(&card->regions[below(card->region_count)]
						.handle) :
				 (uintptr_t)mangled_capability();
	if (!send("unmap", CAPIO_IOC_UNMAP, &request))
		return;
	for (size_t i = 0; i < card->region_count; i++)
		if (morello_equal(&card->regions[i].handle,
				  (void *)request.handle))
			card->regions[i].mapped = false;
}

/* Seldom with the right token: a device may take many milliseconds to restart. */
static void detach(void)
{
	struct capio_detach_request request = {
		.token =
			input(one_in(32) ? &card->token : mangled_capability()),
	};

	if (!send("detach", CAPIO_IOC_DETACH, &request))
		return;
	attached = false;
	for (size_t i = 0; i < card->region_count; i++)
		card->regions[i].mapped = false;
}

/* An operation of the stub, which the fuzzer knows only by trying it. */
struct operation {
	char kind[sizeof("call-99")]; /* empty until it is first accepted */
	unsigned int refusals;
};

static void call(void)
{
	static struct operation operations[OPERATIONS + 1];
	struct capio_call_request request = { .token = input(&card->token) };
	struct operation *operation;
	uint32_t index;

	do
		operation = &operations[index = below(OPERATIONS)];
	while (!*operation->kind && operation->refusals >= PATIENCE &&
	       !one_in(256));
	request.buffer = input(some_buffer());
	request.operation = index = number(index);
	request.argument = number(some_entry());

	operation = &operations[index < OPERATIONS ? index : OPERATIONS];
	if (!send(*operation->kind ? operation->kind : "other-call",
		  CAPIO_IOC_CALL, &request))
		operation->refusals += errno == EOPNOTSUPP ? PATIENCE : 1;
	else if (index < OPERATIONS)
		sprintf(operation->kind, "call-%u", index);
}

/* Root's requests, and commands that do not exist. */
static void foreign(void)
{
	struct capio_load_request request = { .blob = output(scratch) };
	unsigned int command = one_in(2) ? CAPIO_IOC_LOAD : CAPIO_IOC_LOCK;

	request.size = number(PAGE);
	request.flags = number(below(2));
	if (one_in(2))
		send("load-or-lock", command, &request);
	else
		send("unknown", command ^ 1u << (4 + below(28)), &request);
}

void step_request(void)
{
	uint64_t percent = below(100);

	spoiling = true;
	if (percent < 8)
		attach();
	else if (percent < 20)
		describe();
	else if (percent < 35)
		map(number(below(card->region_count)));
	else if (percent < 43)
		unmap();
	else if (percent < 48)
		detach();
	else if (percent < 92)
		call();
	else
		foreign();
}

bool step_recover(void)
{
	spoiling = one_in(2);
	if (!attached) {
		attach();
		return true;
	}
	for (size_t i = 0; i < card->region_count; i++) {
		if (card->regions[i].info.capabilities &&
		    !card->regions[i].mapped) {
			map(i);
			return true;
		}
	}
	return false;
}
