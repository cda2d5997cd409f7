// SPDX-License-Identifier: BSD-2-Clause
/* What an ordinary program takes for granted, and the kernel leaves to init. */
#include <err.h>
#include <errno.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "init.h"

#define HOSTNAME "capio" /* as in /etc/hosts */

static void mount_on(const char *type, const char *path)
{
	if ((mkdir(path, 0755) && errno != EEXIST) ||
	    mount(type, path, type, MS_NOSUID | MS_NOEXEC, NULL))
		err(EXIT_FAILURE, "cannot mount %s", path);
}

void mount_kernel_files(void)
{
	mount_on("devtmpfs", "/dev");
	mount_on("devpts", "/dev/pts");
	mount_on("proc", "/proc");
	mount_on("sysfs", "/sys");
}

static void must(int result, const char *step)
{
	if (result < 0)
		fail(step, strerror(errno));
}

/* The kernel gives it 127.0.0.1 as it comes up. */
static void bring_up_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	must(fd, "socket");
	must(ioctl(fd, SIOCSIFFLAGS, &request), "loopback");
	close(fd);
}

void set_up_environment(void)
{
	/* The kernel leaves the root of an initramfs writable by all. */
	must(chmod("/", 0755), "/");
	must(chmod("/tmp", 01777), "/tmp");
	must(mkdir("/dev/shm", 0), "/dev/shm");
	must(chmod("/dev/shm", 01777), "/dev/shm");
	must(symlink("/proc/self/fd", "/dev/fd"), "/dev/fd");
	must(symlink("fd/0", "/dev/stdin"), "/dev/stdin");
	must(symlink("fd/1", "/dev/stdout"), "/dev/stdout");
	must(symlink("fd/2", "/dev/stderr"), "/dev/stderr");
	must(sethostname(HOSTNAME, strlen(HOSTNAME)), "the host name");
	bring_up_loopback();

	clearenv();
	must(setenv("PATH", "/bin:/sbin:/usr/bin:/usr/sbin", true), "PATH");
	must(setenv("HOME", "/", true), "HOME");
	must(setenv("PWD", "/", true), "PWD");
	must(setenv("TERM", "vt100", true), "TERM");
}
