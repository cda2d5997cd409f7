// SPDX-License-Identifier: BSD-2-Clause
/* The pages of the capability table and of RELRO are read-only. */
#include <stdio.h>
#include <string.h>
#include "capabilities.h"

static int variable = 1;
static int *const constant = &variable;

static const char *protection(ptraddr_t address)
{
	static char flags[8];
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned long start, end;

	do
		CHECK_EQUAL(
			fscanf(maps, "%lx-%lx %4s%*[^\n]", &start, &end, flags),
			3);
	while (address < start || address >= end);
	fclose(maps);
	return flags;
}

int main(void)
{
	CHECK(!strcmp(protection(cheri_base_get(cheri_pcc_get())), "r--p"));
	CHECK(!strcmp(protection(cheri_address_get(&constant)), "r--p"));
	CHECK(!strcmp(protection(cheri_address_get(&variable)), "rw-p"));
}
