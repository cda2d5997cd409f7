// SPDX-License-Identifier: BSD-2-Clause
/* Capabilities in words. All of it is read from the capability itself. */
#include <stdio.h>
#include <string.h>

#include "slice.h"

static const struct {
	uint32_t bit;
	const char *name;
} permissions[] = {
	{ MORELLO_PERM_LOAD, "load" },
	{ MORELLO_PERM_STORE, "store" },
	{ MORELLO_PERM_EXECUTE, "execute" },
	{ MORELLO_PERM_LOAD_CAP, "load-cap" },
	{ MORELLO_PERM_STORE_CAP, "store-cap" },
	{ MORELLO_PERM_STORE_LOCAL_CAP, "store-local-cap" },
	{ MORELLO_PERM_SEAL, "seal" },
	{ MORELLO_PERM_UNSEAL, "unseal" },
	{ MORELLO_PERM_SYSTEM, "system" },
	{ MORELLO_PERM_BRANCH_SEALED_PAIR, "branch-sealed-pair" },
	{ MORELLO_PERM_COMPARTMENT_ID, "compartment-id" },
	{ MORELLO_PERM_MUTABLE_LOAD, "mutable-load" },
	{ MORELLO_PERM_USER(0), "user0" },
	{ MORELLO_PERM_USER(1), "user1" },
	{ MORELLO_PERM_USER(2), "user2" },
	{ MORELLO_PERM_USER(3), "user3" },
	{ MORELLO_PERM_EXECUTIVE, "executive" },
	{ MORELLO_PERM_GLOBAL, "global" },
};

/* Prints @before and REGION+OFFSET, if the address is in a window. */
static void show_place(const char *before, uint64_t address)
{
	for (size_t i = 0; i < device->region_count; i++) {
		const struct capio_region *region = &device->regions[i];
		uint64_t start = region->address;

		if (region->mapped && address - start < region->info.size)
			printf("%s%s+0x%lx", before, region->info.name,
			       address - start);
	}
}

void show_line(const char *name, const struct morello_cap *cap)
{
	uint32_t perms = morello_perms(cap);
	uint64_t length = morello_length(cap);

	printf("%-18s %c%c%c  ", name, perms & MORELLO_PERM_LOAD ? 'r' : '-',
	       perms & MORELLO_PERM_STORE ? 'w' : '-',
	       perms & MORELLO_PERM_EXECUTE ? 'x' : '-');
	printf(length >> 20 ? "%#lx byte%s" : "%4lu byte%s", length,
	       length == 1 ? "" : "s");
	show_place(length == 1 ? "  at " : " at ", morello_base(cap));
	printf("%s%s\n", morello_sealed(cap) ? ", sealed" : "",
	       morello_tag(cap) ? "" : ", NO TAG");
}

void show_fields(const struct morello_cap *cap)
{
	uint64_t base = morello_base(cap), length = morello_length(cap);
	uint64_t bits[2];

	memcpy(bits, cap, sizeof(bits));
	printf("tag          %s\n",
	       morello_tag(cap) ? "1, valid" : "0, so these are mere bits");
	printf("address      0x%lx", morello_address(cap));
	show_place(" = ", morello_address(cap));
	printf("\nbounds       [0x%lx, 0x%lx), length %lu\npermissions ", base,
	       base + length, length);
	for (size_t i = 0; i < ARRAY_SIZE(permissions); i++)
		if (morello_perms(cap) & permissions[i].bit)
			printf(" %s", permissions[i].name);
	puts(morello_perms(cap) ? "" : " none");
	if (morello_sealed(cap))
		printf("sealed       with type %u\n", morello_type(cap));
	else
		puts("sealed       no");
	printf("in memory    %016lx %016lx\n", bits[1], bits[0]);
}
