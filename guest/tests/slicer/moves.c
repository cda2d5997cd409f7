// SPDX-License-Identifier: BSD-2-Clause
/* Movable buffers, through libcapio and round it. */
#include "support.h"

#include <capio/buffer-ioctl.h>
#include <capio/e1000e-buffers.h>

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#define BATCH CAPIO_BUFFER_BATCH
#define WORD  0x1122334455667788

static struct capio_buffers *self;
static struct capio_message message;

#define CHECK_REFUSED(call, error, words)            \
	do {                                         \
		CHECK_EQUAL(ERROR_OF(call), error);  \
		CHECK(strstr(capio_error(), words)); \
	} while (0)

static void join(const char *name)
{
	CHECK((self = capio_buffers_join(name)));
}

static const struct morello_cap *bytes(void)
{
	return capio_buffer_cap(self, &message);
}

static void allocate_one(void)
{
	CHECK(!capio_buffer_alloc(self, &message, 1));
}

static void receive_one(void)
{
	CHECK(!capio_buffer_wait(self, -1));
	CHECK_EQUAL(capio_buffer_receive(self, &message, 1), 1);
}

struct peer {
	pid_t pid;
	uint32_t id;
};

/* A child that joins, greets us with a buffer, and runs @body with our id. */
static struct peer start_peer(void (*body)(uint32_t parent))
{
	uint32_t parent = self->id;
	pid_t pid = fork();

	CHECK(pid >= 0);
	if (!pid) {
		join(NULL);
		allocate_one();
		CHECK(!capio_buffer_send(self, parent, &message, 1));
		body(parent);
		_exit(EXIT_SUCCESS);
	}
	receive_one();
	CHECK(!capio_buffer_free(self, &message, 1));
	return (struct peer){ pid, message.sender };
}

static void idle(uint32_t parent)
{
	(void)parent;
	pause();
}

static int status_of(struct peer peer)
{
	int status;

	CHECK_EQUAL(waitpid(peer.pid, &status, 0), peer.pid);
	return status;
}

static void end_peer(struct peer peer)
{
	CHECK(!kill(peer.pid, SIGKILL));
	status_of(peer);
}

static void add_one_and_return(uint32_t parent)
{
	receive_one();
	CHECK_EQUAL(message.sender, parent);
	CHECK_EQUAL(morello_base(bytes()), message.note);
	morello_store64(bytes(), 8, morello_load64(bytes(), 8) + 1);
	CHECK(!capio_buffer_send(self, parent, &message, 1));
	pause();
}

TEST(a_buffer_keeps_its_address_and_the_kernel_names_its_sender)
{
	struct capio_member_info info;
	struct peer peer;

	join(NULL);
	peer = start_peer(add_one_and_return);
	allocate_one();
	morello_store64(bytes(), 8, WORD);
	message.length = 16;
	message.sender = peer.id;
	message.note = morello_base(bytes());
	CHECK(!capio_buffer_send(self, peer.id, &message, 1));
	receive_one();
	CHECK_EQUAL(morello_load64(bytes(), 8), WORD + 1);
	CHECK_EQUAL(message.length, 16);

	CHECK(!capio_member_describe(self, message.sender, &info));
	CHECK_EQUAL(info.pid, peer.pid);
	CHECK_EQUAL(info.uid, geteuid());
	end_peer(peer);
}

TEST(a_sent_or_freed_buffer_is_gone_and_comes_back_zeroed)
{
	struct capio_message sent;
	struct peer peer;

	join(NULL);
	peer = start_peer(idle);
	allocate_one();
	morello_store64(bytes(), 4088, WORD);
	CHECK(!capio_buffer_send(self, peer.id, &message, 1));
	CHECK_EQUAL(FAULT_OF(morello_load64(bytes(), 0)), SEGV_MAPERR);
	CHECK_REFUSED(capio_buffer_send(self, peer.id, &message, 1), EPERM,
		      "does not hold");
	CHECK_EQUAL(ERROR_OF(capio_buffer_free(self, &message, 1)), EPERM);
	CHECK_EQUAL(ERROR_OF(capio_buffer_lend(self, &message, 1)), EPERM);

	end_peer(peer);
	sent = message;
	for (volatile int round = 0; round < 2; round++) {
		allocate_one();
		CHECK_EQUAL(message.buffer, sent.buffer);
		CHECK_EQUAL(morello_load64(bytes(), 4088), 0);
		morello_store64(bytes(), 4088, WORD);
		CHECK(!capio_buffer_free(self, &message, 1));
		CHECK_EQUAL(FAULT_OF(morello_load64(bytes(), 0)), SEGV_MAPERR);
	}
}

TEST(a_batch_that_is_refused_moves_nothing)
{
	struct capio_message batch[BATCH + 1];
	struct peer peer;

	join(NULL);
	peer = start_peer(idle);
	CHECK(!capio_buffer_alloc(self, batch, 2));
	batch[2] = batch[0];
	CHECK_REFUSED(capio_buffer_send(self, peer.id, batch, 3), EPERM,
		      "twice");
	batch[2].buffer = UINT16_MAX;
	CHECK_EQUAL(ERROR_OF(capio_buffer_free(self, batch, 3)), EPERM);
	CHECK_REFUSED(capio_buffer_send(self, self->id, batch, 2), EINVAL,
		      "itself");
	CHECK_REFUSED(capio_buffer_send(self, 0, batch, 2), ESRCH, "no such");
	CHECK_REFUSED(capio_buffer_alloc(self, batch, BATCH + 1), EINVAL,
		      "at most 64");
	CHECK_REFUSED(capio_buffer_lend(self, batch, 2), ENXIO, "no device");
	CHECK_EQUAL(ERROR_OF(capio_buffer_alloc(self, NULL, BATCH)), EFAULT);
	batch[1].length = CAPIO_BUFFER_SIZE + 1;
	CHECK_REFUSED(capio_buffer_send(self, peer.id, batch, 2), EMSGSIZE,
		      "past 4096");

	morello_store64(capio_buffer_cap(self, &batch[0]), 0, WORD);
	CHECK(!capio_buffer_free(self, batch, 2));
	allocate_one();
	CHECK_EQUAL(message.buffer, batch[0].buffer);
	end_peer(peer);
}

TEST(the_kernel_checks_a_batch_request_itself)
{
	struct capio_batch_request request;

	join(NULL);
	request = (struct capio_batch_request){
		.messages = (uintptr_t)&message,
		.count = BATCH + 1,
		.self = self->id,
	};
	CHECK_EQUAL(ERROR_OF(ioctl(self->fd, CAPIO_IOC_FREE, &request)),
		    EINVAL);
	request.count = request.reserved = 1;
	CHECK_EQUAL(ERROR_OF(ioctl(self->fd, CAPIO_IOC_FREE, &request)),
		    EINVAL);
	request.self = request.reserved = 0;
	CHECK_EQUAL(ERROR_OF(ioctl(self->fd, CAPIO_IOC_ALLOC, &request)),
		    ENOTCONN);
	CHECK_EQUAL(ERROR_OF(ioctl(self->fd, CAPIO_IOC_SEND, NULL)), EFAULT);
	CHECK_EQUAL(ERROR_OF(ioctl(self->fd, _IO(CAPIO_IOC_TYPE, 0x25), 0)),
		    ENOTTY);
}

static void read_a_full_queue(uint32_t parent)
{
	raise(SIGSTOP);
	for (uint64_t i = 0; i < CAPIO_BUFFER_QUOTA; i++) {
		receive_one();
		CHECK_EQUAL(message.sender, parent);
		CHECK_EQUAL(message.note, i);
	}
	CHECK_REFUSED(capio_buffer_alloc(self, &message, 1), EDQUOT, "512");
	CHECK_EQUAL(ERROR_OF(capio_buffer_wait(self, 1)), ETIMEDOUT);
}

TEST(a_flood_stops_at_the_quota_and_overwrites_no_message)
{
	struct capio_message batch[BATCH];
	struct peer peer;

	join(NULL);
	peer = start_peer(read_a_full_queue);
	CHECK_EQUAL(waitpid(peer.pid, NULL, WUNTRACED), peer.pid);
	for (uint64_t note = 0; note < CAPIO_BUFFER_QUOTA;) {
		CHECK(!capio_buffer_alloc(self, batch, BATCH));
		for (size_t i = 0; i < BATCH; i++)
			batch[i].note = note++;
		CHECK(!capio_buffer_send(self, peer.id, batch, BATCH));
	}
	allocate_one();
	CHECK_EQUAL(ERROR_OF(capio_buffer_send(self, peer.id, &message, 1)),
		    EDQUOT);
	CHECK(!kill(peer.pid, SIGCONT));
	CHECK_EQUAL(status_of(peer), 0);
}

TEST(a_member_cannot_write_its_queue_or_put_a_capability_in_a_buffer)
{
	const struct morello_cap *pool, *queue;

	join(NULL);
	allocate_one();
	pool = &self->caps[CAPIO_BUFFER_COUNT];
	queue = pool + 1;
	CHECK_EQUAL(morello_perms(queue),
		    MORELLO_PERM_GLOBAL | MORELLO_PERM_LOAD);
	CHECK_EQUAL(FAULT_OF(morello_store32(queue, 0, 1)), SEGV_CAPPERMERR);
	CHECK_EQUAL(FAULT_OF(morello_store32(pool, morello_length(pool), 1)),
		    SEGV_CAPBOUNDSERR);
	CHECK_EQUAL(morello_perms(pool), MORELLO_PERM_GLOBAL |
						 MORELLO_PERM_LOAD |
						 MORELLO_PERM_STORE);
	CHECK_EQUAL(FAULT_OF(store_capability(bytes(), bytes())),
		    SEGV_CAPPERMERR);
}

/* A page that the kernel had pinned would still be in reach after its send. */
TEST(no_system_call_reaches_a_buffer)
{
	void *address;
	int ends[2];

	join(NULL);
	allocate_one();
	address = as_pointer(bytes());
	CHECK(!pipe(ends));
	CHECK_EQUAL(ERROR_OF(write(ends[1], address, 8)), EFAULT);
	CHECK_EQUAL(ERROR_OF(vmsplice(ends[1], &(struct iovec){ address, 8 }, 1,
				      0)),
		    PURECAP ? ENOSYS : EFAULT);
	CHECK(mremap(address, 0, 4096, MREMAP_MAYMOVE) == MAP_FAILED);
	CHECK(madvise(address, 4096, MADV_DOFORK));
	CHECK(munmap(address, 4096));
	morello_store64(bytes(), 0, WORD);
}

static void be_traced(uint32_t parent)
{
	(void)parent;
	receive_one();
	CHECK(!ptrace(PTRACE_TRACEME, 0, 0, 0));
	raise(SIGSTOP);
}

/* For a hybrid process. A pure-capability one has none of these calls. */
STEP(debug_a_buffer)
{
	uint64_t word;
	struct iovec local = { &word, sizeof(word) }, remote = local;
	int memory = open("/proc/self/mem", O_RDWR);
	struct peer peer;
	void *address;

	join(NULL);
	peer = start_peer(be_traced);
	allocate_one();
	remote.iov_base = address = as_pointer(bytes());
	CHECK(memory >= 0);
	CHECK_EQUAL(ERROR_OF(pread(memory, &word, 8, (off_t)address)), EIO);
	CHECK_EQUAL(
		ERROR_OF(process_vm_readv(getpid(), &local, 1, &remote, 1, 0)),
		EFAULT);

	CHECK(!capio_buffer_send(self, peer.id, &message, 1));
	CHECK(WIFSTOPPED(status_of(peer)));
	CHECK_EQUAL(ERROR_OF(ptrace(PTRACE_POKEDATA, peer.pid, address, 0)),
		    EIO);
	CHECK_EQUAL(
		ERROR_OF(process_vm_writev(peer.pid, &local, 1, &remote, 1, 0)),
		EFAULT);
	end_peer(peer);
}

static void use_parents_membership(void *unused)
{
	(void)unused;
	CHECK_EQUAL(FAULT_OF(morello_load64(bytes(), 0)), SEGV_MAPERR);
	CHECK_REFUSED(capio_buffer_free(self, &message, 1), ENOTCONN,
		      "not that member");
	CHECK_EQUAL(ERROR_OF_POINTER(capio_buffers_join("PARENT")), EADDRINUSE);
	join(NULL);
	CHECK_EQUAL(FAULT_OF(morello_load64(bytes(), 0)), SEGV_MAPERR);
}

static int share_the_address_space(void *unused)
{
	(void)unused;
	CHECK_EQUAL(ERROR_OF(capio_buffer_free(self, &message, 1)), ENOTCONN);
	CHECK_EQUAL(ERROR_OF_POINTER(capio_buffers_join(NULL)), EEXIST);
	return 0;
}

TEST(a_child_is_not_its_parents_member)
{
	static char stack[1 << 16] __attribute__((aligned(16)));
	struct peer sharer;

	join("parent");
	allocate_one();
	CHECK_EQUAL(in_child(use_parents_membership, NULL), 0);
	sharer.pid = clone(share_the_address_space, stack + sizeof(stack),
			   CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
	CHECK_EQUAL(status_of(sharer), 0);
	morello_store64(bytes(), 0, WORD);
}

static void run_another_program(uint32_t parent)
{
	(void)parent;
	execlp("sh", "sh", "-c", "kill -STOP $$", NULL);
}

TEST(an_id_ends_with_its_member_and_is_not_used_again)
{
	struct capio_member_info info;
	struct peer first, second;

	join("a-name_1.0");
	CHECK(!capio_member_find(self, "a-name_1.0", &info));
	CHECK_EQUAL(info.id, self->id);
	CHECK_EQUAL(ERROR_OF(capio_member_find(self, "", &info)), ESRCH);
	CHECK_REFUSED(capio_member_find(self, "a\nb", &info), EINVAL,
		      "letters");
	CHECK_EQUAL(ERROR_OF_POINTER(capio_buffers_join(NULL)), EEXIST);

	first = start_peer(run_another_program);
	CHECK_EQUAL(waitpid(first.pid, NULL, WUNTRACED), first.pid);
	second = start_peer(idle);
	CHECK(second.id != first.id);
	allocate_one();
	CHECK_EQUAL(ERROR_OF(capio_buffer_send(self, first.id, &message, 1)),
		    ESRCH);
	CHECK_EQUAL(ERROR_OF(capio_member_describe(self, first.id, &info)),
		    ESRCH);
	end_peer(first);
	end_peer(second);

	CHECK(!capio_buffers_leave(self));
	join("a-name_1.0");
	CHECK_EQUAL(FAULT_OF(morello_load64(bytes(), 0)), SEGV_MAPERR);
}

TEST(only_a_confined_device_borrows)
{
	join(NULL);
	CHECK_REFUSED(capio_buffers_bind(self, open_card()), EOPNOTSUPP,
		      "no IOMMU");
}

/* Prints where the card sees a lent buffer, and stops before and after detach. */
STEP(lend_and_detach)
{
	struct capio *card = open_card(), *monitor = open_as("monitor");

	join(NULL);
	allocate_one();
	CHECK_REFUSED(capio_buffers_bind(self, monitor), EACCES, "drives none");
	CHECK(!capio_buffers_bind(self, card));
	CHECK(!capio_buffer_lend(self, &message, 1));
	printf("%#lx\n", capio_buffer_device_address(self, &message));
	wait_for_host();
	CHECK(!capio_detach(card));
	CHECK_EQUAL(ERROR_OF(capio_buffer_lend(self, &message, 1)), ENXIO);
	wait_for_host();
}

/* The host sees a short frame, padded over what the buffer held. */
STEP(send_through_the_mover)
{
	struct capio_message frames[2];
	struct e1000e_mover *mover;
	uint8_t ones[64];

	join(NULL);
	CHECK((mover = e1000e_mover_open(CAPIO_DEFAULT_ROLE, self)));
	CHECK(!capio_buffer_alloc(self, frames, 2));
	memset(ones, 0xff, sizeof(ones));
	capio_copy_to(capio_buffer_cap(self, frames), 0, ones, sizeof(ones));
	frames[0].length = 20;
	frames[1].length = E1000E_MAX_FRAME + 1;
	CHECK_EQUAL(e1000e_mover_send(mover, frames, 2), 1);
	CHECK_EQUAL(errno, EMSGSIZE);
	CHECK(!capio_buffer_free(self, &frames[1], 1));
	e1000e_mover_close(mover);
	wait_for_host();
}

/* Passes on whatever comes, to its sender, until it is killed. */
static void bounce(uint32_t parent)
{
	struct capio_message batch[BATCH];

	for (;;) {
		size_t count;

		CHECK(!capio_buffer_wait(self, -1));
		count = capio_buffer_receive(self, batch, BATCH);
		for (size_t i = 0; i < count; i++)
			CHECK_EQUAL(
				morello_load64(
					capio_buffer_cap(self, &batch[i]), 0),
				batch[i].note);
		if (capio_buffer_send(self, parent, batch, count))
			CHECK(!capio_buffer_free(self, batch, count));
	}
}

/* Sends to a peer without pause, until that is no more. */
static void *feed(void *peer)
{
	struct capio_message batch[8];

	for (uint64_t note = 1;;) {
		size_t count = 1 + note % 8;
		int error;

		if (capio_buffer_alloc(self, batch, count)) {
			CHECK_EQUAL(errno, EDQUOT);
			sched_yield();
			continue;
		}
		for (size_t i = 0; i < count; i++) {
			const struct morello_cap *cap =
				capio_buffer_cap(self, &batch[i]);

			CHECK_EQUAL(morello_load64(cap, 0), 0);
			morello_store64(cap, 0, batch[i].note = note++);
		}
		error = ERROR_OF(capio_buffer_send(
			self, ((struct peer *)peer)->id, batch, count));
		CHECK(!error || !capio_buffer_free(self, batch, count));
		if (error == ESRCH)
			return NULL;
	}
}

static void check_and_free_one(void)
{
	CHECK_EQUAL(morello_load64(bytes(), 0), message.note);
	CHECK(!capio_buffer_free(self, &message, 1));
}

/* For two CPUs. Afterwards the host looks for buffers that were lost. */
STEP(kill_peers_in_mid_flow)
{
	join(NULL);
	for (int round = 0; round < 10; round++) {
		struct peer peer = start_peer(bounce);
		pthread_t feeder;

		CHECK(!pthread_create(&feeder, NULL, feed, &peer));
		for (int i = 0; i < 20 + 7 * round; i++) {
			receive_one();
			check_and_free_one();
		}
		CHECK(!kill(peer.pid, SIGKILL));
		CHECK_EQUAL(status_of(peer), SIGKILL);
		while (capio_buffer_receive(self, &message, 1))
			check_and_free_one();
		CHECK(!pthread_join(feeder, NULL));
	}
	wait_for_host();
}
