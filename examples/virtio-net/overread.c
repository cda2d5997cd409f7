// SPDX-License-Identifier: BSD-2-Clause
/* An application that reads the byte after its packet. */
#include <capio/net.h>
#include <capio/test.h>
#include <err.h>

int main(void)
{
	struct capio_nic *nic = capio_nic_open(CAPIO_DEFAULT_ROLE);
	struct capio_span packet;

	if (!nic)
		errx(1, "%s", capio_error());
	capio_ready();
	while (!capio_nic_borrow(nic, &packet))
		capio_relax();
	return capio_get_at(packet.data, [packet.size]);
}
