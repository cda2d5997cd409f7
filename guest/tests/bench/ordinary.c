// SPDX-License-Identifier: BSD-2-Clause
/* Work with no Morello instruction in it. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define PAGE	     4096
#define LARGEST_COPY (64 << 10)

static uint64_t mix(uint64_t state, uint64_t value)
{
	return (state ^ value) * 6364136223846793005 + 1442695040888963407;
}

static int compare(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

/* qsort() of @count integers. */
uint64_t bench_sort(size_t count)
{
	uint32_t *numbers = bench_pages(count * sizeof(*numbers));
	uint64_t state = 0;

	for (size_t i = 0; i < count; i++)
		numbers[i] = (state = mix(state, 0)) >> 32;
	bench_start();
	qsort(numbers, count, sizeof(*numbers), compare);
	bench_stop();
	for (size_t i = 0; i < count; i++)
		state = mix(state, numbers[i]);
	return state;
}

/* memcpy() of each power of 4 from 16 bytes to 64 KiB, @count times. */
uint64_t bench_copy(size_t count)
{
	uint8_t *from = bench_pages(LARGEST_COPY + PAGE);
	uint8_t *to = bench_pages(LARGEST_COPY);
	uint64_t state = 0;

	for (size_t i = 0; i < LARGEST_COPY + PAGE; i++)
		from[i] = (state = mix(state, 0)) >> 56;
	bench_start();
	for (size_t i = 0; i < count; i++) {
		for (size_t size = 16; size <= LARGEST_COPY; size *= 4) {
			memcpy(to, from + i * 8 % PAGE, size);
			state = mix(state, to[i % size]);
		}
	}
	bench_stop();
	return state;
}

/* The cheapest system call, which leaves little but entry and return. */
uint64_t bench_system_calls(size_t count)
{
	uint64_t sum = 0;

	bench_start();
	for (size_t i = 0; i < count; i++)
		sum += syscall(SYS_getuid);
	bench_stop();
	return sum;
}

static pid_t fork_or_exit(void)
{
	pid_t child = fork();

	if (child < 0)
		err(EXIT_FAILURE, "fork");
	return child;
}

static int reap(void)
{
	int status;

	if (wait(&status) < 0 || !WIFEXITED(status))
		errx(EXIT_FAILURE, "a child did not exit");
	return WEXITSTATUS(status);
}

/* fork(), exec() of a static program, and wait(). */
uint64_t bench_processes(size_t count)
{
	bench_start();
	for (size_t i = 0; i < count; i++) {
		if (!fork_or_exit()) {
			execl("/proc/self/exe", "bench", "nothing", NULL);
			err(EXIT_FAILURE, "exec");
		}
		if (reap())
			errx(EXIT_FAILURE, "a child failed");
	}
	bench_stop();
	return count;
}

/* Two processes at once, each sorting @count integers. */
uint64_t bench_pair(size_t count)
{
	uint64_t result;

	bench_start();
	for (int i = 0; i < 2; i++) {
		if (!fork_or_exit())
			_exit(bench_sort(count) >> 56);
	}
	result = reap();
	result += reap();
	bench_stop();
	return result;
}
