// SPDX-License-Identifier: BSD-2-Clause
/* Calls an integer or data, as argv[1] says, argv[2] bytes past a word. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	char *data = malloc(16);
	char *target =
		strcmp(argv[1], "data") ? (char *)(uintptr_t)0x1fc8 : data;

	((void (*volatile)(void))(target + atoi(argv[argc - 1])))();
	return 0;
}
