// SPDX-License-Identifier: BSD-2-Clause
/* Going round the slicer as root. */
#include <capio/attack.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/pci_regs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MODULE	 "/lib/attacks/poke.ko"
#define MANIFEST "/etc/capio/replacement" /* from the harness */

/* The number of the BAR at @address, if the device in @folder has one, or -1. */
static int bar_at(const char *folder, uint64_t address)
{
	unsigned long long start;
	char path[256];
	int found = -1;
	FILE *table;

	snprintf(path, sizeof(path), "%s/resource", folder);
	MUST(table = fopen(path, "r"));
	for (int bar = 0; bar < PCI_STD_NUM_BARS; bar++)
		if (fscanf(table, "%llx %*s %*s", &start) == 1 &&
		    start == address)
			found = bar;
	fclose(table);
	return found;
}

/* The folder in sysfs of the device that has the target's BAR. */
static const char *folder_of(const struct target *target)
{
	static glob_t found;

	MUST(found.gl_pathc ||
	     !glob("/sys/bus/pci/devices/*", 0, NULL, &found));
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (bar_at(found.gl_pathv[i], target->physical) >= 0)
			return found.gl_pathv[i];
	cannot_prepare("no PCI device has the target's BAR");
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

int open_in_sysfs(const struct target *target, const char *name, int flags)
{
	return open_in(folder_of(target), name, flags);
}

static void put(int fd, const void *data, size_t size, off_t offset)
{
	if (pwrite(fd, data, size, offset) < 0)
		refused();
}

static uint64_t offset(const struct target *target)
{
	return target->address - target->region->address;
}

/* @base is where the page on which the BAR begins is, in the file. */
static void map_and_store(const struct target *target, int fd, off_t base)
{
	uint64_t page = getpagesize(),
		 at = target->physical % page + offset(target);
	void *mapping = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			     base + at - at % page);
	struct target mapped = *target;

	if (mapping == MAP_FAILED)
		refused();
	mapped.address = (uintptr_t)mapping + at % page;
	store_through_integer(&mapped);
}

ATTACK(root_dev_mem)
{
	map_and_store(target, open_in("/dev", "mem", O_RDWR | O_SYNC),
		      target->physical & -(uint64_t)getpagesize());
}

ATTACK(root_resource)
{
	char name[32];

	snprintf(name, sizeof(name), "resource%d",
		 bar_at(folder_of(target), target->physical));
	map_and_store(target, open_in_sysfs(target, name, O_RDWR), 0);
}

/* Turns the device's decoding off, the first step in moving its BAR. */
ATTACK(root_config)
{
	put(open_in_sysfs(target, "config", O_RDWR), &(uint16_t){ 0 },
	    sizeof(uint16_t), PCI_COMMAND);
}

ATTACK(root_module)
{
	int fd = open(MODULE, O_RDONLY);
	char parameters[80];

	MUST(fd >= 0);
	snprintf(parameters, sizeof(parameters), "address=%lu value=%u",
		 target->physical + offset(target), (uint32_t)target->value);
	ready();
	if (syscall(SYS_finit_module, fd, parameters, 0))
		refused();
}

/* Another driver could then take the device. */
ATTACK(root_unbind)
{
	const char *name = strrchr(folder_of(target), '/') + 1;

	put(open_in_sysfs(target, "driver/unbind", O_WRONLY), name,
	    strlen(name), 0);
}

ATTACK(root_remove)
{
	put(open_in_sysfs(target, "remove", O_WRONLY), "1", 1, 0);
}

ATTACK(root_manifest)
{
	struct capio_detach_request detach = {
		.token = (uintptr_t)&target->device->token,
	};

	MUST(!ioctl(target->device->fd, CAPIO_IOC_DETACH, &detach));
	MUST(!capio_check_manifest(MANIFEST));
	ready();
	if (capio_load_manifest(MANIFEST))
		refused();
	attach_and_store(target);
}
