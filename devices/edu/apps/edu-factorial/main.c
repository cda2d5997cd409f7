// SPDX-License-Identifier: BSD-2-Clause
/* Has the edu device compute 10!, with no system call on the way. */
#include <capio/devices/edu.h>
#include <capio/io.h>
#include <err.h>
#include <stdio.h>

int main(void)
{
	struct capio *edu = capio_open("edu", "driver");
	CAPIO_IO(volatile uint32_t) factorial;
	CAPIO_IO(const volatile uint32_t) status;

	if (!edu || capio_bind(edu, factorial, EDU_FACTORIAL_PLACE) ||
	    capio_bind(edu, status, EDU_STATUS_PLACE))
		errx(1, "%s", capio_error());
	capio_set(factorial, 10);
	while (capio_get(status) & EDU_STATUS_BUSY)
		capio_relax();
	printf("%u\n", capio_get(factorial));
	return 0;
}
