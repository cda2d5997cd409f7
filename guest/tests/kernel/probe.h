/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef PROBE_H
#define PROBE_H

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

#include "module/morello-probe.h"
#include "support.h"

static inline int open_probe(void)
{
	int fd = open("/dev/morello-probe", O_RDWR);

	if (fd < 0)
		test_fail(
			__FILE__, __LINE__,
			"/dev/morello-probe: %s; insmod /lib/selftests/morello-probe.ko",
			strerror(errno));
	return fd;
}

#endif /* PROBE_H */
