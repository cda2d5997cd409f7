// SPDX-License-Identifier: BSD-2-Clause
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	struct {
		char badge[16];
		int is_root;
	} visitor = { .is_root = 0 };

	strcpy(visitor.badge, argv[argc - 1]);
	puts(visitor.is_root ? "administrator" : "guest");
	return 0;
}
