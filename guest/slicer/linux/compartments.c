// SPDX-License-Identifier: GPL-2.0-only
/* All that compartments need of the kernel. libcapio does the rest. */
#include <asm/morello-confine.h>

#include <capio/ioctl.h>

#include "binding.h"

static long serve(unsigned int command, void __user *arg)
{
	if (command != CAPIO_IOC_CONFINE)
		return -ENOTTY;
	if (capio_defends(CAPIO_DEFENCE_RESTRICTED))
		morello_confine();
	return 0;
}

const struct capio_service capio_compartment_service = {
	.first_request = _IOC_NR(CAPIO_IOC_CONFINE),
	.ioctl = serve,
};
