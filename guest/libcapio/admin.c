// SPDX-License-Identifier: BSD-2-Clause
/* What init does once: load each device's manifest, then lock. */
#include <capio/capio.h>
#include <capio/ioctl.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns 0 or an errno value. */
static int request(unsigned long command, void *argument)
{
	int fd = open(CAPIO_DEVICE_PATH, O_RDWR | O_CLOEXEC);
	int error;

	if (fd < 0)
		return errno;
	error = ioctl(fd, command, argument) ? errno : 0;
	close(fd);
	return error;
}

/* Returns 0 or an errno value. */
static int submit_file(int fd, struct capio_load_request *load)
{
	struct stat status;
	void *blob = NULL;
	int error;

	if (fstat(fd, &status))
		return errno;
	if (status.st_size > UINT32_MAX)
		return EFBIG;
	load->size = status.st_size;
	if (load->size)
		blob = mmap(NULL, load->size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (blob == MAP_FAILED)
		return errno;
	load->blob = (uintptr_t)blob;
	error = request(CAPIO_IOC_LOAD, load);
	if (blob)
		munmap(blob, load->size);
	return error;
}

static int submit(const char *path, uint32_t flags)
{
	struct capio_load_request load = { .flags = flags };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int error;

	if (fd < 0)
		return capio_fail(errno, "%s: %m", path);
	error = submit_file(fd, &load);
	close(fd);
	if (error)
		return capio_fail(error, "%s: manifest refused: %s", path,
				  load.error[0] ? load.error : strerror(error));
	return 0;
}

int capio_load_manifest(const char *path)
{
	return submit(path, 0);
}

int capio_check_manifest(const char *path)
{
	return submit(path, CAPIO_LOAD_CHECK_ONLY);
}

int capio_lock(void)
{
	int error = request(CAPIO_IOC_LOCK, NULL);

	if (error)
		return capio_fail(error, "cannot lock %s: %s",
				  CAPIO_DEVICE_PATH, strerror(error));
	return 0;
}
