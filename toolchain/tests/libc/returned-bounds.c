// SPDX-License-Identifier: BSD-2-Clause
/* A pointer into one of the library's structures covers only what it points to. */
#include <cheriintrin.h>
#include <dirent.h>
#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <string.h>
#include "check.h"

static void *check_errors(void *unused)
{
	CHECK_EQUAL(cheri_length_get(&errno), sizeof(int));
	CHECK_EQUAL(cheri_length_get(&h_errno), sizeof(int));
	return NULL;
}

int main(void)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_CANONNAME };
	struct addrinfo *found;
	DIR *folder = opendir("/bin");
	pthread_t thread;
	int entries = 0;

	check_errors(NULL);
	CHECK(!pthread_create(&thread, NULL, check_errors, NULL));
	CHECK(!pthread_join(thread, NULL));
	CHECK_EQUAL(cheri_length_get(strerror(ENOENT)),
		    sizeof("No such file or directory"));

	for (struct dirent *entry; (entry = readdir(folder)); entries++) {
		CHECK_EQUAL(cheri_offset_get(entry), 0);
		CHECK(cheri_length_get(entry) <= sizeof(*entry));
		CHECK(strlen(entry->d_name) > 0);
	}
	CHECK(entries > 2);

	CHECK(!getaddrinfo("127.0.0.1", "7", &hints, &found));
	CHECK_EQUAL(cheri_length_get(found->ai_addr),
		    sizeof(struct sockaddr_in6));
	CHECK_EQUAL(cheri_length_get(found->ai_canonname), sizeof("127.0.0.1"));
	freeaddrinfo(found);
}
