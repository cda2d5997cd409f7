// SPDX-License-Identifier: BSD-2-Clause
/* Processes synchronise in shared memory, though it cannot hold a capability. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include "check.h"

static struct {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	pthread_barrier_t barrier;
	sem_t done;
	int turn;
} *shared;

static void prepare(void)
{
	pthread_mutexattr_t mutex;
	pthread_condattr_t condition;
	pthread_barrierattr_t barrier;

	pthread_mutexattr_init(&mutex);
	pthread_mutexattr_setpshared(&mutex, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_settype(&mutex, PTHREAD_MUTEX_ERRORCHECK);
	pthread_mutexattr_setrobust(&mutex, PTHREAD_MUTEX_ROBUST);
	CHECK_EQUAL(pthread_mutex_init(&shared->mutex, &mutex), ENOTSUP);
	pthread_mutexattr_setrobust(&mutex, PTHREAD_MUTEX_STALLED);
	CHECK(!pthread_mutex_init(&shared->mutex, &mutex));

	pthread_condattr_init(&condition);
	pthread_condattr_setpshared(&condition, PTHREAD_PROCESS_SHARED);
	CHECK(!pthread_cond_init(&shared->changed, &condition));
	pthread_barrierattr_init(&barrier);
	pthread_barrierattr_setpshared(&barrier, PTHREAD_PROCESS_SHARED);
	CHECK(!pthread_barrier_init(&shared->barrier, &barrier, 2));
	CHECK(!sem_init(&shared->done, 1, 0));
}

static void take_turns(int first)
{
	pthread_barrier_wait(&shared->barrier);
	for (int turn = first; turn < 20; turn += 2) {
		CHECK(!pthread_mutex_lock(&shared->mutex));
		CHECK_EQUAL(pthread_mutex_lock(&shared->mutex), EDEADLK);
		while (shared->turn != turn)
			CHECK(!pthread_cond_wait(&shared->changed,
						 &shared->mutex));
		shared->turn++;
		pthread_cond_signal(&shared->changed);
		CHECK(!pthread_mutex_unlock(&shared->mutex));
	}
}

int main(void)
{
	pid_t child;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	prepare();
	child = check_fork();
	take_turns(!child);
	if (!child)
		return sem_post(&shared->done);
	CHECK(!sem_wait(&shared->done) && shared->turn == 20);
	CHECK_EQUAL(check_fault_of(child), 0);
}
