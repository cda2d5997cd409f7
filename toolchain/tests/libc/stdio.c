// SPDX-License-Identifier: BSD-2-Clause
/* Formatting and scanning, capabilities included. */
// FLAGS: -Wno-format
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include "capabilities.h"

static char text[160], wanted[160];

#define PRINTS(expected, ...) \
	(snprintf(text, sizeof(text), __VA_ARGS__), !strcmp(text, expected))

static const char *described(const void *p, const char *permissions,
			     const char *attributes)
{
	sprintf(wanted, "0x%lx [%s,0x%lx-0x%lx]%s", cheri_address_get(p),
		permissions, cheri_base_get(p),
		cheri_base_get(p) + cheri_length_get(p), attributes);
	return wanted;
}

static void capabilities(void)
{
	char *p = (char *)malloc(10) + 2;
	wchar_t wide[160];

	CHECK(PRINTS(described(p, "rwRW", ""), "%#p", p));
	CHECK(PRINTS(described(p, "rwRW", " (invalid)"), "%#p",
		     cheri_tag_clear(p)));
	CHECK(PRINTS(described(capabilities, "rxRE", " (sentry)"), "%#p",
		     capabilities));
	CHECK(PRINTS(described(capabilities, "rxRE", " (invalid,sentry)"),
		     "%#p", cheri_tag_clear(capabilities)));
	p = "constant";
	CHECK(PRINTS(described(p, "rR", ""), "%2$.0s%1$#p", p, ""));
	CHECK(swprintf(wide, COUNT(wide), L"%#p", p) > 0);
	CHECK(PRINTS(wanted, "%ls", wide));
	CHECK(PRINTS("0x0|  0x2a|0x2a  |0x002a|0x2a", "%#p|%#6p|%-#6p|%#.4p|%p",
		     NULL, (void *)42, (void *)42, (void *)42, (void *)42));
	CHECK(PRINTS("2a -1", "%" PRIxPTR " %" PRIdPTR, (uintptr_t)42,
		     (intptr_t)-1));
	CHECK_FAULT(BOUNDS,
		    snprintf(text, sizeof(text), OPAQUE(&"%d %d"[0]), 1));
}

static void numbers(void)
{
	long double quad;
	double real;
	int whole;

	CHECK(PRINTS("-7 ff 18446744073709551615 x ab", "%d %hhx %zu %c %.2s",
		     -7, -1, SIZE_MAX, 'x', "abc"));
	CHECK(PRINTS("0.10000000000000000555 1e+300 2.5 0x1.8p+1 -inf",
		     "%.20f %g %.1f %a %f", 0.1, 1e300, 2.5, 3.0, -1 / 0.0));
	CHECK(PRINTS("0.333333333333333333333333333333", "%.30Lf",
		     OPAQUE(1.0L) / 3));
	CHECK_EQUAL(sscanf("12 1e-310 0.1 word", "%d %lf %Lf %s", &whole, &real,
			   &quad, text),
		    4);
	CHECK(whole == 12 && real == 1e-310 && quad == 0.1L &&
	      !strcmp(text, "word"));
	CHECK(strtod("2.2250738585072011e-308", NULL) ==
	      2.2250738585072011e-308);
	CHECK_EQUAL(strtol("-0x7f", NULL, 0), -127);
}

static void streams(void)
{
	char *memory, *line = NULL;
	size_t size, room = 0;
	FILE *out = open_memstream(&memory, &size), *file = tmpfile();

	for (int i = 0; i < 1000; i++)
		fprintf(file, "line %d\n", i);
	rewind(file);
	CHECK_EQUAL(ungetc('>', file), '>');
	while (getline(&line, &room, file) > 0)
		fputs(line, out);
	CHECK(!fclose(file) && !fclose(out));
	CHECK_EQUAL(size, 8891);
	CHECK(!strncmp(memory, ">line 0\n", 8) &&
	      !strcmp(memory + size - 4, "999\n"));
	CHECK(asprintf(&line, "%5000d", 1) == 5000 && line[4999] == '1');
}

int main(void)
{
	capabilities();
	numbers();
	streams();
}
