// SPDX-License-Identifier: BSD-2-Clause
/* A driver that the audit should catch. */
#include "../../libcapio/gate.h"
#include "support.h"

#include <stdio.h>

/* It leaves behind a capability for the slot in which a slice is. */
STEP(spin_with_a_slice_in_reach)
{
	struct capio_compartment *subject = open_subject(NULL, NULL);
	struct capio *card = capio_open("e1000e", "driver");
	const struct capio_slice *tdt = card ? capio_slice(card, "TDT") : NULL;

	CHECK(tdt);
	CHECK(capio_packet((struct morello_cap *)subject->memory, tdt->caps,
			   sizeof(*tdt->caps),
			   CAPIO_READ | MORELLO_PERM_LOAD_CAP));
	puts("spinning");
	call(subject, SPIN, NULL, 0);
}
