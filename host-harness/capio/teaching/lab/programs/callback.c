// SPDX-License-Identifier: BSD-2-Clause
/*
 * callback sum|max NUMBER...
 *
 * Prints the sum or the largest of one to four numbers. Refuse more numbers
 * with exit status 1.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct job {
	long numbers[4];
	long (*combine)(long, long);
};

long add(long a, long b)
{
	return a + b;
}

long larger(long a, long b)
{
	return a > b ? a : b;
}

void open_vault(void) /* nothing calls this */
{
	puts("The vault is open.");
	exit(0);
}

int main(int argc, char **argv)
{
	struct job job;
	int count = argc - 2;
	long result;

	if (count < 1)
		return 2;
#ifdef SOLUTION
	if (count > 4)
		return 1;
#endif
	job.combine = strcmp(argv[1], "max") == 0 ? larger : add;
	for (int i = 0; i < count; i++)
		job.numbers[i] = strtol(argv[i + 2], NULL, 0);

	result = job.numbers[0];
	for (int i = 1; i < count; i++)
		result = job.combine(result, job.numbers[i]);
	printf("%ld\n", result);
	return 0;
}
