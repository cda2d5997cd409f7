// SPDX-License-Identifier: BSD-2-Clause
/* The pointers inside an iovec, a msghdr, and the argument of pselect6(). */
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "support.h"

static char space[2048];

static void iovecs(void)
{
	static struct iovec many[IOV_MAX];
	int zero = open("/dev/zero", O_RDONLY), ends[2];
	struct iovec two[2] = { { space, sizeof(space) }, { 0, 10 } };

	CHECK(!pipe(ends));
	CHECK_NEEDS(space, 10, STORE,
		    (two[1].iov_base = p, SVC(readv, zero, two + 1, 1)));
	/* Though the first covers the second. */
	two[1].iov_base = narrow(space, 9);
	CHECK_EFAULT(SVC(readv, zero, two, 2));
	CHECK_EFAULT(SVC(writev, ends[1], two, 2));

	two[1].iov_base = space;
	CHECK_EFAULT(SVC(readv, zero, narrow(two, sizeof(*two)), 2));
	CHECK_EFAULT(SVC(readv, zero, without(two, LOAD_CAP), 2));
	/* What is loaded through it is read-only, as for the process itself. */
	CHECK_EFAULT(SVC(readv, zero, without(two, MUTABLE_LOAD), 2));
	CHECK_EQUAL(SVC(writev, ends[1], without(two, MUTABLE_LOAD), 2),
		    sizeof(space) + 10);

	CHECK(!pipe(ends));
	for (int i = 0; i < IOV_MAX; i++) {
		space[i] = i % 251;
		many[i] = (struct iovec){ narrow(&space[i], 1), 1 };
	}
	CHECK_EQUAL(SVC(writev, ends[1], many, IOV_MAX), IOV_MAX);
	for (int i = 0; i < IOV_MAX; i++)
		many[i].iov_base = narrow(&space[2 * IOV_MAX - 1 - i], 1);
	CHECK_EQUAL(SVC(readv, ends[0], many, IOV_MAX), IOV_MAX);
	for (int i = 0; i < IOV_MAX; i++)
		CHECK_EQUAL(space[2 * IOV_MAX - 1 - i], space[i]);
	many[IOV_MAX - 1].iov_len = 2;
	CHECK_EFAULT(SVC(writev, ends[1], many, IOV_MAX));
}

static void messages(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } },
			   from;
	socklen_t length = sizeof(address);
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	struct iovec iov = { space, 10 };
	struct msghdr out = { &address, sizeof(address), &iov, 1 };
	struct msghdr in = { &from, 100, &iov, 1 };

	CHECK(!bind(fd, (void *)&address, length));
	CHECK(!getsockname(fd, (void *)&address, &length));
	CHECK_NEEDS(&address, length, LOAD,
		    (out.msg_name = p, SVC(sendmsg, fd, &out)));
	CHECK_NEEDS(space, 10, LOAD,
		    (iov.iov_base = p, SVC(sendmsg, fd, &out)));
	CHECK_EFAULT(SVC(sendmsg, fd, narrow(&out, 64)));
	CHECK_EFAULT(SVC(sendmsg, fd, without(&out, LOAD_CAP)));

	iov.iov_len = 4;
	CHECK_EQUAL(SVC(recvmsg, fd, &in), 4);
	CHECK_EQUAL(in.msg_namelen, sizeof(from));
	CHECK_EQUAL(in.msg_flags, MSG_TRUNC);
	CHECK_EQUAL(from.sin_port, address.sin_port);
	CHECK_SAME(in.msg_name, (void *)&from);
	CHECK_SAME(in.msg_iov, &iov);
	CHECK_NEEDS(&from, length, STORE,
		    (in.msg_name = p, SVC(recvmsg, fd, &in, MSG_PEEK)));
}

static void descriptors(void)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = "";
	struct iovec iov = { space, 1 };
	struct msghdr message = { 0,
				  0,
				  &iov,
				  1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	int pair[2], *fd = (int *)CMSG_DATA(header);

	CHECK(!socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
	*header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(int)),
				    .cmsg_level = SOL_SOCKET,
				    .cmsg_type = SCM_RIGHTS };
	*fd = pair[0];
	CHECK_NEEDS(control, sizeof(control), LOAD,
		    (message.msg_control = p, SVC(sendmsg, pair[0], &message)));
	memset(control, 0, sizeof(control));
	CHECK_NEEDS(control, sizeof(control), STORE,
		    (message.msg_control = p,
		     SVC(recvmsg, pair[1], &message, MSG_DONTWAIT)));
	CHECK_EQUAL(message.msg_controllen, sizeof(control));
	CHECK(*fd > pair[1] && !close(*fd));
}

static void batches(void)
{
	enum {
		COUNT = 40
	};
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t length = sizeof(address);
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	struct mmsghdr batch[COUNT];
	struct iovec iov[COUNT];

	CHECK(!bind(fd, (void *)&address, length));
	CHECK(!getsockname(fd, (void *)&address, &length));
	CHECK(!connect(fd, (void *)&address, length));
	for (int i = 0; i < COUNT; i++) {
		iov[i] = (struct iovec){ narrow(space, i + 1), i + 1 };
		batch[i] = (struct mmsghdr){ { 0, 0, &iov[i], 1 } };
	}
	iov[COUNT - 1].iov_len++;
	CHECK_EQUAL(SVC(sendmmsg, fd, batch, COUNT), COUNT - 1);
	for (int i = 0; i < COUNT - 1; i++) {
		CHECK_EQUAL(batch[i].msg_len, i + 1);
		batch[i].msg_len = 0;
	}
	CHECK_EFAULT(SVC(recvmmsg, fd, &batch[COUNT - 1], 1, MSG_DONTWAIT));
	CHECK_EQUAL(SVC(recvmmsg, fd, batch, COUNT - 1, MSG_DONTWAIT),
		    COUNT - 1);
	for (int i = 0; i < COUNT - 1; i++)
		CHECK_EQUAL(batch[i].msg_len, i + 1);
}

static void signal_sets(void)
{
	struct timespec instant = { 0 };
	uint64_t set = 0;
	struct iovec pair = { 0, sizeof(set) };

	CHECK_NEEDS(&set, sizeof(set), LOAD,
		    (pair.iov_base = p,
		     SVC(pselect6, 0, 0, 0, 0, &instant, &pair)));
}

int main(void)
{
	iovecs();
	messages();
	descriptors();
	batches();
	signal_sets();
}
