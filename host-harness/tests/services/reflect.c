// SPDX-License-Identifier: BSD-2-Clause
/* Sends every frame back as it came. */
#include <capio/e1000e.h>
#include <capio/test.h>
#include <err.h>

int main(void)
{
	struct e1000e *nic = e1000e_open("driver");
	struct e1000e_frame frame;

	if (!nic)
		errx(1, "%s", capio_error());
	capio_ready();
	for (;;) {
		if (e1000e_receive(nic, &frame, 1))
			e1000e_send(nic, &frame, 1);
		else
			capio_relax();
	}
}
