// SPDX-License-Identifier: BSD-2-Clause
/* The parts of the library that lay out pointers for themselves. */
#include <glob.h>
#include <iconv.h>
#include <locale.h>
#include <netdb.h>
#include <regex.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#include "capabilities.h"

static void match(const char *pattern, int flags, const char *text, int start,
		  int end)
{
	regmatch_t groups[2];
	regex_t compiled;

	CHECK(!regcomp(&compiled, pattern, flags));
	CHECK(!regexec(&compiled, text, 2, groups, 0));
	CHECK(groups[1].rm_so == start && groups[1].rm_eo == end);
	regfree(&compiled);
}

static void convert(const char *encoding, char *from, const char *expected)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	char text[8] = "", *to = text;
	size_t left = strlen(from), room = sizeof(text);

	CHECK(!iconv(converter, &from, &left, &to, &room) &&
	      !strcmp(text, expected));
	CHECK(!iconv_close(converter));
}

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void tables(void)
{
	static char *words[] = { "one", "two", "three", "four", "five" };
	void *root = NULL;

	CHECK(hcreate(2));
	for (size_t i = 0; i < COUNT(words); i++) {
		CHECK(tsearch(words[i], &root, compare));
		CHECK(hsearch((ENTRY){ words[i], &words[i] }, ENTER));
	}
	CHECK(tdelete("two", &root, compare) && !tfind("two", &root, compare));
	CHECK_SAME(*(char **)tfind("four", &root, compare), words[3]);
	CHECK_SAME(hsearch((ENTRY){ .key = "one" }, FIND)->data, &words[0]);
}

int main(void)
{
	time_t when = 1720000000;
	wchar_t wide[4];
	char text[32];
	glob_t paths;

	match("x([[:alpha:]]+|[0-9]{2,3})y", REG_EXTENDED, "..x123y", 3, 6);
	match("\\(a*b\\)\\1", 0, "caabaab", 1, 4);
	convert("ISO-8859-1", "\xe9", "\u00e9");
	convert("ISO-2022-JP", "\033$B$\"", "\u3042");
	tables();

	CHECK(setlocale(LC_ALL, "C.UTF-8"));
	CHECK(mbstowcs(wide, "a\u20ac", 4) == 2 && wide[1] == 0x20ac);
	CHECK(uselocale(newlocale(LC_ALL_MASK, "C", NULL)) ==
		      LC_GLOBAL_LOCALE &&
	      MB_CUR_MAX == 1);
	CHECK(!setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1));
	CHECK(strftime(text, sizeof(text), "%F %R %Z", localtime(&when)));
	CHECK(!strcmp(text, "2024-07-03 11:46 CEST"));
	CHECK(!glob("/proc/self/stat[m]", 0, NULL, &paths) &&
	      paths.gl_pathc == 1);
	CHECK_EQUAL(gethostbyname("127.0.0.9")->h_addr_list[0][3], 9);
}
