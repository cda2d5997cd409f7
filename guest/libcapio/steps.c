// SPDX-License-Identifier: BSD-2-Clause
#include <capio/interrupt.h>
#include <capio/io.h>
#include <capio/steps.h>
#include <capio/test.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For work that a model does in the emulator's main loop. */
#define SETTLE_US 2000

CAPIO_EMBED_HANDLER(ignore, "libcapio/ignore.bpf.o");

static char **addresses;

struct capio *capio_steps_begin(const char *device, const char *role,
				char **argv)
{
	struct capio *capio = capio_open(device, role);

	if (!capio)
		errx(EXIT_FAILURE, "%s", capio_error());
	addresses = argv;
	capio_ready();
	return capio;
}

static void ask_harness(void)
{
	fflush(stdout);
	raise(SIGSTOP);
}

void capio_steps_end(void)
{
	puts("done");
	ask_harness();
}

uint64_t capio_step_address(const char *name)
{
	size_t length = strlen(name);

	for (char **word = addresses; *word; word++)
		if (!strncmp(*word, name, length) && (*word)[length] == '=')
			return strtoull(*word + length + 1, NULL, 0);
	errx(EXIT_FAILURE, "the harness gave no address for %s", name);
}

/* Sets @cap to the role's authority over these bytes, pointing at the first. */
static int find(struct morello_cap *cap, struct capio *capio, const char *name,
		uint32_t offset, size_t size, enum capio_access access)
{
	const struct capio_region *region = capio_region(capio, name);

	if (region && region->mapped && capio->mapping == CAPIO_MAPPING_PAGES &&
	    offset + size <= region->info.size) {
		CAPIO_IO(uint8_t) bytes;

		capio_io_from_memory(bytes, (char *)region->address + offset,
				     size);
		capio_io_to_cap(cap, bytes);
		return 0;
	}
	for (size_t i = 0; region && i < capio->slice_count; i++) {
		const struct capio_slice *slice = &capio->slices[i];
		const struct capio_slice_info *info = &slice->info;
		uint32_t stride = info->stride ? info->stride : info->size;
		uint32_t index = (offset - info->offset) / stride;
		uint32_t within = (offset - info->offset) % stride;

		if (slice->region == region && info->access >= access &&
		    offset >= info->offset && index < info->count &&
		    within + size <= info->size) {
			morello_set_address(
				cap, &slice->caps[index],
				morello_address(&slice->caps[index]) + within);
			return 0;
		}
	}
	return capio_fail(EACCES, "%s+%#x is not granted", name, offset);
}

static int settle(const char *region)
{
	return strncmp(region, "bar", strlen("bar")) ? 0 : usleep(SETTLE_US);
}

int capio_step_write(struct capio *capio, const char *region, uint32_t offset,
		     size_t size, uint64_t value)
{
	struct morello_cap cap;

	if (find(&cap, capio, region, offset, size, CAPIO_ACCESS_RW))
		return -1;
	capio_release();
	if (size == 1)
		morello_store8(&cap, 0, value);
	else if (size == 2)
		morello_store16(&cap, 0, value);
	else if (size == 4)
		morello_store32(&cap, 0, value);
	else
		morello_store64(&cap, 0, value);
	return settle(region);
}

int capio_step_read(struct capio *capio, const char *region, uint32_t offset,
		    size_t size)
{
	struct morello_cap cap;

	if (find(&cap, capio, region, offset, size, CAPIO_ACCESS_RO))
		return -1;
	if (size == 1)
		morello_load8(&cap, 0);
	else if (size == 2)
		morello_load16(&cap, 0);
	else if (size == 4)
		morello_load32(&cap, 0);
	else
		morello_load64(&cap, 0);
	return settle(region);
}

int capio_step_fill(struct capio *capio, const char *region, uint32_t offset,
		    const char *hex)
{
	size_t size = strlen(hex) / 2;
	struct morello_cap cap;

	if (find(&cap, capio, region, offset, size, CAPIO_ACCESS_RW))
		return -1;
	for (size_t i = 0; i < size; i++) {
		char digits[] = { hex[2 * i], hex[2 * i + 1], '\0' };

		morello_store8(&cap, i, strtoul(digits, NULL, 16));
	}
	return 0;
}

void capio_step_frames(unsigned int count, const char *hex)
{
	printf("frames %u %s\n", count, hex);
	ask_harness();
}

int capio_step_call(struct capio *capio, uint32_t operation, uint32_t argument,
		    const char *region, uint32_t offset)
{
	struct morello_cap cap;

	if (region && find(&cap, capio, region, offset, 1, CAPIO_ACCESS_RO))
		return -1;
	return capio_call(capio, operation, argument, region ? &cap : NULL,
			  NULL);
}

int capio_step_handler(struct capio *capio, const char **slices)
{
	const char *names[CAPIO_HANDLER_SLICES] = { 0 };

	for (int i = 0; i < CAPIO_HANDLER_SLICES && slices[i]; i++)
		names[i] = slices[i];
	return capio_install_handler(capio, &ignore, names[0], names[1],
				     names[2], names[3], names[4], NULL) ?
		       0 :
		       -1;
}
