// SPDX-License-Identifier: BSD-2-Clause
/* A thread can be cancelled in a system call, or anywhere if it allows that. */
#include <pthread.h>
#include <semaphore.h>
#include "capabilities.h"

static sem_t ready;
static int ends[2];

static void clean_up(void *count)
{
	++*(int *)count;
}

static void *blocked(void *count)
{
	char byte;

	pthread_cleanup_push(clean_up, count);
	sem_post(&ready);
	CHECK(read(ends[0], &byte, 1) == 2);
	pthread_cleanup_pop(0);
	return NULL;
}

static void *spinning(void *count)
{
	pthread_cleanup_push(clean_up, count);
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	sem_post(&ready);
	while (OPAQUE(1))
		;
	pthread_cleanup_pop(0);
	return NULL;
}

static void cancel(void *(*work)(void *))
{
	pthread_t thread;
	void *result;
	int count = 0;

	CHECK(!pthread_create(&thread, NULL, work, &count));
	sem_wait(&ready);
	usleep(10000);
	CHECK(!pthread_cancel(thread) && !pthread_join(thread, &result));
	CHECK(result == PTHREAD_CANCELED && count == 1);
}

int main(void)
{
	CHECK(!pipe(ends) && !sem_init(&ready, 0, 0));
	cancel(blocked);
	cancel(spinning);
}
