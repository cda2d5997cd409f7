// SPDX-License-Identifier: BSD-2-Clause
/* Threads have their own bounded stacks and thread-locals, and pass capabilities. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include "capabilities.h"

#define THREADS 4

static int target, turn, destroyed;
static _Thread_local int *initialised = &target;
static _Thread_local _Alignas(256) char large[40000];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_key_t key;
static sem_t done;

static void destroy(void *value)
{
	__atomic_fetch_add(&destroyed, 1, __ATOMIC_RELAXED);
	free(value);
}

static void *work(void *argument)
{
	void *stack = __builtin_cheri_stack_get(), *base, *blocks[50] = { 0 };
	pthread_attr_t attributes;
	size_t size;

	CHECK(!HAS(stack, VMEM) && !covers(stack, &errno) &&
	      !covers(stack, large));
	CHECK(!pthread_getattr_np(pthread_self(), &attributes));
	CHECK(!pthread_attr_getstack(&attributes, &base, &size));
	CHECK(covers(base, &size) && size == cheri_length_get(stack));
	CHECK_SAME(OPAQUE(initialised), &target);
	CHECK(!OPAQUE(large[39999]) &&
	      cheri_address_get(OPAQUE(&large[0])) % 256 == 0);
	initialised = NULL;
	large[39999] = 1;
	pthread_setspecific(key, malloc(1));

	pthread_barrier_wait(&barrier);
	for (int i = 0; i < 3000; i++) {
		free(blocks[i % 50]);
		blocks[i % 50] = OPAQUE(malloc(i % 300));
	}
	pthread_mutex_lock(&mutex);
	while (turn != *(int *)argument)
		pthread_cond_wait(&changed, &mutex);
	turn++;
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&mutex);
	return argument;
}

static void together(void)
{
	static int turns[THREADS] = { 3, 1, 0, 2 };
	pthread_t threads[THREADS];
	void *result;

	CHECK(!pthread_key_create(&key, destroy));
	CHECK(!pthread_barrier_init(&barrier, NULL, THREADS));
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, work, &turns[i]));
	for (int i = 0; i < THREADS; i++) {
		CHECK(!pthread_join(threads[i], &result));
		CHECK_SAME(result, &turns[i]);
	}
	CHECK(turn == THREADS && destroyed == THREADS);
	CHECK_SAME(OPAQUE(initialised), &target);
}

static void *report_stack(void *unused)
{
	sem_post(&done);
	return __builtin_cheri_stack_get();
}

static void stacks(void)
{
	char *own = malloc(50001);
	pthread_attr_t attributes;
	pthread_t thread;
	void *stack;

	pthread_attr_init(&attributes);
	CHECK(!pthread_attr_setstack(&attributes, own, 50001));
	CHECK(!pthread_create(&thread, &attributes, report_stack, NULL));
	CHECK(!pthread_join(thread, &stack) && covers(own, stack));

	CHECK(!pthread_attr_setstacksize(&attributes, 40 << 20));
	CHECK(!pthread_create(&thread, &attributes, report_stack, NULL));
	CHECK(!pthread_join(thread, &stack) &&
	      cheri_length_get(stack) > 39 << 20);

	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	CHECK(!pthread_create(&thread, &attributes, report_stack, NULL));
	for (int i = 0; i < 3; i++)
		CHECK(!sem_wait(&done));
}

static int die_holding(void *robust)
{
	return pthread_mutex_lock(robust) - 5;
}

static void robust_mutex(void)
{
	pthread_mutexattr_t attributes;
	pthread_mutex_t robust;
	thrd_t thread;
	int result;

	pthread_mutexattr_init(&attributes);
	CHECK(!pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST));
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(&robust, &attributes);
	CHECK(thrd_create(&thread, die_holding, &robust) == thrd_success);
	CHECK(thrd_join(thread, &result) == thrd_success && result == -5);
	CHECK_EQUAL(pthread_mutex_lock(&robust), EOWNERDEAD);
	CHECK(!pthread_mutex_unlock(&robust));
}

int main(void)
{
	char name[16];

	sem_init(&done, 0, 0);
	together();
	stacks();
	robust_mutex();
	CHECK(!pthread_setname_np(pthread_self(), "named"));
	CHECK(!pthread_getname_np(pthread_self(), name, sizeof(name)) &&
	      !strcmp(name, "named"));
}
