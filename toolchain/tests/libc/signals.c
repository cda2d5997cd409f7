// SPDX-License-Identifier: BSD-2-Clause
/* Handlers, their stacks, timers and asynchronous I/O carry capabilities. */
#include <aio.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include "capabilities.h"

static sem_t arrived;
static void *value, *handler_stack;

static void handle(int number, siginfo_t *info, void *context)
{
	ucontext_t *interrupted = context;

	CHECK(sigismember(&interrupted->uc_sigmask, SIGHUP));
	CHECK(interrupted->uc_mcontext.pc - cheri_base_get(handle) <
	      cheri_length_get(handle));
	value = info->si_value.sival_ptr;
	handler_stack = __builtin_cheri_stack_get();
	sem_post(&arrived);
}

static void notify(union sigval sent)
{
	value = sent.sival_ptr;
	sem_post(&arrived);
}

static void expect(void *sent)
{
	while (sem_wait(&arrived))
		;
	CHECK_SAME(value, sent);
}

static struct sigevent event(int how)
{
	return (struct sigevent){ .sigev_notify = how,
				  .sigev_signo = SIGUSR1,
				  .sigev_value.sival_ptr = malloc(5),
				  .sigev_notify_function = notify };
}

static void expire(struct sigevent how)
{
	struct itimerspec soon = { .it_value.tv_nsec = 1000000 };
	timer_t timer;

	CHECK(!timer_create(CLOCK_MONOTONIC, &how, &timer));
	CHECK(!timer_settime(timer, 0, &soon, NULL));
	expect(how.sigev_value.sival_ptr);
	CHECK(!timer_gettime(timer, &soon) && !soon.it_value.tv_nsec);
	CHECK(!timer_getoverrun(timer) && !timer_delete(timer));
}

static void read_later(void)
{
	char buffer[4];
	struct aiocb request = { .aio_buf = buffer,
				 .aio_nbytes = 4,
				 .aio_sigevent = event(SIGEV_THREAD) };
	int ends[2];

	CHECK(!pipe(ends) && write(ends[1], "abc", 4) == 4);
	request.aio_fildes = ends[0];
	CHECK(!aio_read(&request));
	expect(request.aio_sigevent.sigev_value.sival_ptr);
	CHECK(aio_return(&request) == 4 && !strcmp(buffer, "abc"));
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = handle,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK },
			 old;
	stack_t stack = { .ss_sp = malloc(SIGSTKSZ), .ss_size = SIGSTKSZ };

	CHECK(!sighold(SIGHUP) && !sigaltstack(&stack, NULL));
	CHECK(!sigaction(SIGUSR1, &action, NULL) &&
	      !sigaction(SIGUSR1, NULL, &old));
	CHECK_SAME(old.sa_sigaction, handle);
	CHECK(!sigqueue(getpid(), SIGUSR1,
			(union sigval){ .sival_ptr = &action }));
	expect(&action);
	CHECK_EQUAL(cheri_base_get(handler_stack), cheri_base_get(stack.ss_sp));

	expire(event(SIGEV_SIGNAL));
	expire(event(SIGEV_THREAD));
	read_later();
}
