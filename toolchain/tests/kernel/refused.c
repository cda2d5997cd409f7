// SPDX-License-Identifier: BSD-2-Clause
/* The ways in which Linux lets a process name its memory by a plain address. */
#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "support.h"

int main(void)
{
	static const long calls[] = {
		SYS_brk,
		SYS_clone3,
		SYS_futex_waitv,
		SYS_io_setup,
		SYS_io_uring_setup,
		SYS_process_madvise,
		SYS_process_vm_readv,
		SYS_process_vm_writev,
		SYS_ptrace,
		SYS_remap_file_pages,
		SYS_rseq,
		SYS_shmat,
		SYS_userfaultfd,
		SYS_vmsplice,
		1000,
		-1,
	};
	int tcp = socket(AF_INET, SOCK_STREAM, 0);
	char space[64] = "";
	socklen_t length = sizeof(space);
	struct ifreq request = { .ifr_name = "lo", .ifr_data = space };
	struct ifconf list = { sizeof(space), { space } };

	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++)
		CHECK_EQUAL(svc(calls[i], 0, 0, 0, 0, 0, 0), -ENOSYS);
	CHECK_EQUAL(SVC(openat, AT_FDCWD, "/proc/self/mem", O_RDONLY), -EPERM);
	CHECK_EQUAL(SVC(openat, AT_FDCWD, "/proc/thread-self/mem", O_RDWR),
		    -EPERM);
	CHECK_EQUAL(SVC(prctl, PR_SET_MM, PR_SET_MM_ARG_START, space), -EINVAL);
	CHECK_EQUAL(SVC(getsockopt, tcp, IPPROTO_TCP, TCP_ZEROCOPY_RECEIVE,
			space, &length),
		    -ENOPROTOOPT);
	CHECK_EQUAL(SVC(ioctl, tcp, SIOCGIFCONF, &list), -EOPNOTSUPP);

	/* Nothing in the kernel knows that this request holds a capability. */
	CHECK_EQUAL(SVC(ioctl, tcp, SIOCGIFINDEX, &request), 0);
	request.ifr_data = space;
	CHECK_EFAULT(SVC(ioctl, tcp, 0x8946 /* SIOCETHTOOL */, &request));
}
