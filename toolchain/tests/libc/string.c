// SPDX-License-Identifier: BSD-2-Clause
/* String functions read no byte outside the bounds, and none past a page's end. */
// FLAGS: -fno-builtin
#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include "capabilities.h"

#define PAGE	4096
#define LONGEST 40

/* @s and @t have room for @n characters and a terminator. */
static void exercise(char *s, char *t, size_t n)
{
	wchar_t wide[LONGEST + 1];

	for (size_t i = 0; i < n; i++)
		s[i] = 1 + i;
	s[n] = 0;
	CHECK_EQUAL(strlen(s), n);
	CHECK_EQUAL(strnlen(s, SIZE_MAX), n);
	CHECK_EQUAL(mbstowcs(NULL, s, 0), n);
	CHECK_EQUAL(mbstowcs(wide, s, COUNT(wide)), n);
	CHECK(!strchr(s, 0xff) && !memchr(s, 0xff, n + 1) &&
	      !strstr(s, "\1\2\3\4\5\7"));
	CHECK_SAME(strchrnul(s, 0xff), s + n);
	CHECK_EQUAL(strcspn(s, "yz"), n);
	CHECK_SAME(stpcpy(t, s), t + n);
	CHECK(!strcmp(s, t) && !strncmp(s, t, SIZE_MAX) &&
	      !memcmp(s, t, n + 1));

	for (size_t i = 0; i < n; i++) {
		CHECK_SAME(strchr(s, 0x101 + i), s + i);
		CHECK_SAME(memchr(s, 0x101 + i, SIZE_MAX), s + i);
		CHECK(!memchr(s, 1 + i, i));
		t[i] = 0x80;
		CHECK(strcmp(s, t) < 0 && strncmp(t, s, n) > 0 &&
		      memcmp(s, t, n) < 0);
		CHECK(!strncmp(s, t, i) && !memcmp(s, t, i));
		t[i] = 0;
		CHECK(strcmp(s, t) > 0 && strcmp(t, s) < 0);
		s[i] = 0;
		t[n] = 9; /* past the end of both */
		CHECK(!strcmp(s, t) && !strncmp(s, t, n + 1) &&
		      memcmp(s, t, n + 1) < 0);
		s[i] = 1 + i;

		CHECK_EQUAL(strlcpy(t, s, i + 1), n);
		CHECK_EQUAL(strlen(t), i);
		CHECK_SAME(memccpy(t, s, 1 + i, n), t + i + 1);
		CHECK_SAME(stpncpy(t, s + i, n + 1), t + n - i);
		CHECK(!t[n]);
		strcpy(t, s);
	}
}

int main(void)
{
	char *pages = mmap(NULL, 5 * PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *open_ended = memset(malloc(21), 'x', 21), small[8];

	CHECK(!mprotect(pages + 2 * PAGE, PAGE, PROT_NONE));
	CHECK(!mprotect(pages + 4 * PAGE, PAGE, PROT_NONE));
	for (size_t n = 0; n <= LONGEST; n++) {
		exercise(cheri_bounds_set(pages + n % 9, n + 1),
			 cheri_bounds_set(pages + 100 + n % 5, n + 1), n);
		exercise(pages + 2 * PAGE - n - 1, pages + 4 * PAGE - n - 1, n);
		exercise(pages + PAGE - n / 2, pages + 3 * PAGE, n);
	}

	CHECK_FAULT(BOUNDS, OPAQUE(strlen(open_ended)));
	CHECK_FAULT(BOUNDS, OPAQUE(strchr(open_ended, 'y')));
	CHECK_FAULT(BOUNDS, OPAQUE(memchr(open_ended, 'y', 22)));
	CHECK_FAULT(BOUNDS, OPAQUE(strcmp(open_ended, open_ended)));
	CHECK_FAULT(TAG, OPAQUE(strlen(cheri_tag_clear(pages))));
	strcpy(OPAQUE(&small[0]), "12345678"); // FAULT: bounds
}
