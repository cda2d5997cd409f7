// SPDX-License-Identifier: BSD-2-Clause
/*
 * forge TICKET [ITEM]...
 *
 * A cloakroom. Puts up to four items in the lockers 0 to 3, and prints what is
 * in the ticket's locker. Refuse any other number with exit status 1.
 */
#include <stdio.h>
#include <stdlib.h>

char lockers[4][16] = { "nothing", "nothing", "nothing", "nothing" };
char safe[16] = "the master key";

int main(int argc, char **argv)
{
#ifdef SOLUTION
#else
	unsigned long address;
#endif
	const char *locker;
	long ticket;

	if (argc < 2 || argc > 6)
		return 2;
	for (int i = 0; i < argc - 2; i++)
		snprintf(lockers[i], sizeof(lockers[i]), "%s", argv[i + 2]);

	ticket = atol(argv[1]);
#ifdef SOLUTION
	if (ticket < 0 || ticket >= 4)
		return 1;
	locker = lockers[ticket];
#else
	address = (unsigned long)lockers + ticket * sizeof(lockers[0]);
	locker = (const char *)address;
#endif
	printf("Here is %s\n", locker);
	return 0;
}
