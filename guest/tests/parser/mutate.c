// SPDX-License-Identifier: BSD-2-Clause
/* Changes that know the layout in slicer/core/blob.c, so that many get deep. */
#include "parser.h"

#include <capio/devices/e1000e.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "so are blobs");

#define MAX_ROLES  (CAPIO_MAX_ROLES + 1)
#define MAX_SLICES 64
#define FLAG_USERS 2

struct header {
	char magic[8];
	uint32_t version, size;
	char device[CAPIO_NAME_SIZE];
	uint16_t mapping, flags;
	uint32_t regions, roles, slices;
};

struct slice {
	char name[CAPIO_NAME_SIZE];
	uint32_t role, region, offset, size, count, stride, access;
};

static struct header header;
static struct capio_manifest_region regions[E1000E_REGION_COUNT];
static char roles[MAX_ROLES][CAPIO_NAME_SIZE];
static uint32_t users[MAX_ROLES];
static struct slice slices[MAX_SLICES];

static void take(const uint8_t **next, void *to, size_t size)
{
	memcpy(to, *next, size);
	*next += size;
}

static void unpack(const struct blob *blob)
{
	const uint8_t *next = blob->bytes;

	take(&next, &header, sizeof(header));
	CHECK(header.slices <= MAX_SLICES);
	take(&next, regions, sizeof(regions));
	for (uint32_t i = 0; i < header.roles; i++) {
		take(&next, roles[i], sizeof(*roles));
		if (header.flags & FLAG_USERS)
			take(&next, &users[i], sizeof(*users));
	}
	take(&next, slices, header.slices * sizeof(*slices));
}

static void append(struct blob *blob, const void *from, size_t size)
{
	memcpy(blob->bytes + blob->size, from, size);
	blob->size += size;
}

static void pack(struct blob *blob)
{
	blob->size = sizeof(header);
	append(blob, regions, sizeof(regions));
	for (uint32_t i = 0; i < header.roles; i++) {
		append(blob, roles[i], sizeof(*roles));
		if (header.flags & FLAG_USERS)
			append(blob, &users[i], sizeof(*users));
	}
	append(blob, slices, header.slices * sizeof(*slices));
	header.size = blob->size;
	memcpy(blob->bytes, &header, sizeof(header));
}

static void change_number(uint32_t *number)
{
	if (one_in(2))
		*number = awkward_number();
	else
		*number += (below(5) - 2) << 2 * below(8);
}

static void change_name(char name[CAPIO_NAME_SIZE])
{
	if (one_in(4))
		memset(name, 'x', CAPIO_NAME_SIZE - below(2));
	else if (one_in(2))
		name[0] ^= 'a' ^ 'A';
	else
		name[below(one_in(4) ? CAPIO_NAME_SIZE : 3)] = random_bits();
}

/* Puts a slice where an off-by-one would show. */
static void move_to_an_edge(struct slice *slice, const struct slice *other)
{
	const struct capio_region_spec *bar = &fake_stub.regions[0];
	const struct capio_alias *alias =
		&bar->aliases[below(bar->alias_count)];
	uint32_t span = (slice->count - 1) * slice->stride + slice->size;

	switch (below(3)) {
	case 0:
		slice->offset =
			regions[slice->region % LENGTH(regions)].size - span;
		break;
	case 1:
		slice->region = other->region;
		slice->offset =
			other->offset + (one_in(2) ? other->size : -span);
		break;
	default:
		slice->region = 0;
		slice->offset = one_in(2) ? alias->offset : alias->target;
		slice->size = 4;
		slice->count = 1;
	}
	if (one_in(2))
		slice->offset += (below(3) - 1) << 2 * below(2);
}

static void change_slice(struct slice *slice)
{
	const struct slice *other = &slices[below(header.slices)];
	uint32_t *numbers[] = { &slice->role,  &slice->region, &slice->offset,
				&slice->size,  &slice->count,  &slice->stride,
				&slice->access };

	switch (below(12)) {
	case 0:
		if (one_in(2))
			memmove(slice->name, other->name, CAPIO_NAME_SIZE);
		change_name(slice->name);
		break;
	case 1:
		*slice = slices[--header.slices];
		break;
	case 2:
		slice->role = below(header.roles);
		slice->access = one_in(4) ? below(3) << 16 : below(3);
		break;
	case 3: /* near the sizes whose bounds must be aligned */
		slice->size = (1 << (14 + below(3))) + (below(9) - 4) * 4;
		slice->count = 1;
		slice->stride = 0;
		break;
	case 4:
	case 5:
	case 6:
		move_to_an_edge(slice, other);
		break;
	default:
		change_number(PICK(numbers));
	}
}

static void change_structure(void)
{
	struct capio_manifest_region *region = &PICK(regions);
	uint64_t percent = below(100);

	if (percent < 1) {
		header.flags ^= 1 << below(3);
	} else if (percent < 12) {
		change_number(one_in(3) ? &region->padding : &region->size);
	} else if (percent < 14) {
		change_name(one_in(2) ? region->name :
					roles[below(header.roles)]);
	} else if (percent < 20 && header.roles < MAX_ROLES) {
		memset(roles[header.roles], 0, CAPIO_NAME_SIZE);
		sprintf(roles[header.roles++], one_in(2) ? "r%d" : "R%d",
			(int)below(one_in(2) ? 2 : 64));
	} else if (percent < 35 && header.slices < MAX_SLICES) {
		struct slice copy = slices[below(header.slices)];

		memset(copy.name, 0, CAPIO_NAME_SIZE);
		sprintf(copy.name, "S%d", (int)below(100));
		copy.role = below(header.roles);
		slices[header.slices++] = copy;
		change_slice(&slices[header.slices - 1]);
	} else {
		change_slice(&slices[below(header.slices)]);
	}
}

static void damage(struct blob *blob)
{
	size_t at = below(one_in(2) ? sizeof(header) : blob->size) / 4 * 4;
	uint32_t number;

	if (one_in(4)) {
		blob->size = number = below(blob->size + 64);
		at = offsetof(struct header, size);
	} else {
		memcpy(&number, blob->bytes + at, sizeof(number));
		change_number(&number);
	}
	memcpy(blob->bytes + at, &number, sizeof(number));
}

void mutate(struct blob *blob)
{
	unpack(blob);
	for (int left = 1 + below(3); left && header.slices; left--)
		change_structure();
	pack(blob);
	if (one_in(6))
		damage(blob);
}
