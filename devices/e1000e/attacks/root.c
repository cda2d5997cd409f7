// SPDX-License-Identifier: BSD-2-Clause
/* Going round the slicer as root, by a way that only this card has. */
#include <capio/attack.h>
#include <fcntl.h>

#define IOADDR 0
#define IODATA 4

/* Two registers of the I/O BAR reach all those of BAR0. */
ATTACK(root_io_bar)
{
	int fd = open_in_sysfs(target, "resource2", O_RDWR);
	uint32_t offset = target->address - target->region->address;

	if (pwrite(fd, &offset, sizeof(offset), IOADDR) < 0 ||
	    pwrite(fd, &target->value, sizeof(uint32_t), IODATA) < 0)
		refused();
}
