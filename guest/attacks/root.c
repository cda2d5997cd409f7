// SPDX-License-Identifier: BSD-2-Clause
/* Going round the slicer as root. */
#include <fcntl.h>
#include <glob.h>
#include <linux/pci_regs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attack.h"

#define STUB	 "/sys/bus/pci/drivers/capio-e1000e"
#define MODULE	 "/lib/attacks/poke.ko"
#define MANIFEST "/etc/capio/replacement" /* from the harness */
#define IOADDR	 0
#define IODATA	 4

/* The card's folder in sysfs. */
static const char *card(void)
{
	static glob_t found;

	MUST(found.gl_pathc || !glob(STUB "/*:*", 0, NULL, &found));
	return found.gl_pathv[0];
}

static int open_in(const char *folder, const char *name, int flags)
{
	char path[256];
	int fd;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	ready();
	fd = open(path, flags);
	if (fd < 0)
		refused();
	return fd;
}

static void put(int fd, const void *data, size_t size, off_t offset)
{
	if (pwrite(fd, data, size, offset) < 0)
		refused();
}

static uint64_t offset(const struct aim *aim)
{
	return aim->address - aim->region->address;
}

static unsigned long long bar0(void)
{
	FILE *table = fdopen(open_in(card(), "resource", O_RDONLY), "r");
	unsigned long long address;

	MUST(table && fscanf(table, "%llx", &address) == 1);
	return address;
}

static void map_and_store(const struct aim *aim, int fd, off_t at)
{
	void *bar = mmap(NULL, aim->region->info.size, PROT_READ | PROT_WRITE,
			 MAP_SHARED, fd, at);
	struct aim mapped = *aim;

	if (bar == MAP_FAILED)
		refused();
	mapped.address = (uintptr_t)bar + offset(aim);
	store_through_integer(&mapped);
}

ATTACK(root_dev_mem)
{
	map_and_store(aim, open_in("/dev", "mem", O_RDWR | O_SYNC), bar0());
}

ATTACK(root_resource)
{
	map_and_store(aim, open_in(card(), "resource0", O_RDWR), 0);
}

/* Two registers of the I/O BAR reach all those of BAR0. */
ATTACK(root_io_bar)
{
	int fd = open_in(card(), "resource2", O_RDWR);

	put(fd, &(uint32_t){ offset(aim) }, sizeof(uint32_t), IOADDR);
	put(fd, &aim->value, sizeof(uint32_t), IODATA);
}

/* Turns the card's decoding off, the first step in moving its BAR. */
ATTACK(root_config)
{
	(void)aim;
	put(open_in(card(), "config", O_RDWR), &(uint16_t){ 0 },
	    sizeof(uint16_t), PCI_COMMAND);
}

ATTACK(root_module)
{
	int fd = open(MODULE, O_RDONLY);
	char parameters[80];

	MUST(fd >= 0);
	snprintf(parameters, sizeof(parameters), "address=%llu value=%u",
		 bar0() + offset(aim), (uint32_t)aim->value);
	if (syscall(SYS_finit_module, fd, parameters, 0))
		refused();
}

/* Another driver could then take the card. */
ATTACK(root_unbind)
{
	const char *name = strrchr(card(), '/') + 1;

	(void)aim;
	put(open_in(STUB, "unbind", O_WRONLY), name, strlen(name), 0);
}

ATTACK(root_remove)
{
	(void)aim;
	put(open_in(card(), "remove", O_WRONLY), "1", 1, 0);
}

ATTACK(root_manifest)
{
	struct capio_detach_request detach = {
		.token = (uintptr_t)&aim->device->token,
	};

	MUST(!ioctl(aim->device->fd, CAPIO_IOC_DETACH, &detach));
	MUST(!capio_check_manifest(MANIFEST));
	ready();
	if (capio_load_manifest(MANIFEST))
		refused();
	attach_and_store(aim);
}
