// SPDX-License-Identifier: BSD-2-Clause
/* Loads, checks and locks compiled manifests from a shell. */
#include <capio/capio.h>

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	int result;

	if (argc == 3 && !strcmp(argv[1], "load")) {
		result = capio_load_manifest(argv[2]);
	} else if (argc == 3 && !strcmp(argv[1], "check")) {
		result = capio_check_manifest(argv[2]);
	} else if (argc == 2 && !strcmp(argv[1], "lock")) {
		result = capio_lock();
	} else {
		fputs("usage: capio-admin load FILE | check FILE | lock\n",
		      stderr);
		return 2;
	}
	if (result)
		fprintf(stderr, "capio-admin: %s\n", capio_error());
	return result ? 1 : 0;
}
