// SPDX-License-Identifier: BSD-2-Clause
#include <stdio.h>
#include <capio/capio.h>

static void show(volatile uint32_t *status)
{
	printf("%x\n", *status);
}

int main(void)
{
	show(capio_pointer(
		capio_slice(capio_open("e1000e", "driver"), "STATUS"), 0));
}
