// SPDX-License-Identifier: BSD-2-Clause
/*
 * register N
 *
 * Has the edu device compute N!, which takes longer for a larger N. Above 12
 * the result wraps round, since its registers have 32 bits:
 *
 *   offset  name       access
 *   0x00    ID         read    the version
 *   0x08    FACTORIAL  both    write N, and later read N!
 *   0x20    STATUS     read    bit 0 is set while the device is busy
 *
 * Write N once. Read the result only after STATUS has said that it is ready.
 */
#include <capio/capio.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

/* A pointer to the register of that name. This function is right. */
static volatile uint32_t *find(struct capio *device, const char *name)
{
	const struct capio_slice *slice = capio_slice(device, name);

	if (!slice)
		errx(2, "%s", capio_error());
#ifdef __CHERI_PURE_CAPABILITY__
	return capio_pointer(slice, 0);
#else
	return (volatile uint32_t *)morello_address(slice->caps);
#endif
}

int main(int argc, char **argv)
{
	struct capio *device = capio_open("edu", "driver");
#ifdef SOLUTION
	volatile uint32_t *factorial, *status;
#else
	volatile uint32_t *registers;
#endif

	if (!device || argc != 2)
		return 2;
#ifdef SOLUTION
	factorial = find(device, "FACTORIAL");
	status = find(device, "STATUS");
	*factorial = atoi(argv[1]);
	while (*status & 1)
		;
	printf("%s! = %u\n", argv[1], *factorial);
#else
	registers = find(device, "ID");
	registers[0x08] = atoi(argv[1]);
	printf("%s! = %u\n", argv[1], registers[0x08]);
#endif
	return 0;
}
