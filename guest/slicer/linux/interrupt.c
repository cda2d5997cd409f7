// SPDX-License-Identifier: GPL-2.0-only
#include "binding.h"

static long serve(unsigned int command, void __user *arg)
{
	return -ENOTTY;
}

const struct capio_service capio_interrupt_service = {
	.first_request = 0x30,
	.ioctl = serve,
};
