// SPDX-License-Identifier: BSD-2-Clause
/* Has the edu device compute 10!, with no system call on the way. */
#include <capio/capio.h>
#include <capio/devices/edu.h>
#include <err.h>
#include <stdio.h>

int main(void)
{
	struct capio *edu = capio_open("edu", "driver");
	const struct capio_slice *factorial, *status;

	if (!edu || !(factorial = capio_slice(edu, "FACTORIAL")) ||
	    !(status = capio_slice(edu, "STATUS")))
		errx(1, "%s", capio_error());
	capio_write32(factorial, 0, 10);
	while (capio_read32(status, 0) & EDU_STATUS_BUSY)
		capio_relax();
	printf("%u\n", capio_read32(factorial, 0));
	return 0;
}
