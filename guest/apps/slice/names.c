// SPDX-License-Identifier: BSD-2-Clause
/* Words into numbers and capabilities. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "slice.h"

#define MAX_NAMED 64
#define MAX_WORD  128

/* The process's own capabilities come first, and then the user's. */
static struct {
	struct morello_cap cap;
	char name[CAPIO_NAME_SIZE];
} named[MAX_NAMED];
static size_t named_count, first_own;

uint64_t number(const char *word)
{
	bool hex = strcasestr(word, "0x");
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(word, &end, hex ? 16 : 10);
	if (errno || end == word || *end)
		fail("%s is not a number, such as 208 or 0xd0", word);
	return value;
}

static size_t index_of(const char *name)
{
	size_t index = 0;

	while (index < named_count && strcasecmp(named[index].name, name))
		index++;
	return index;
}

static struct target find_name(const char *name)
{
	size_t index = index_of(name);
	const struct capio_slice *slice;

	if (index < named_count)
		return (struct target){ &named[index].cap, 1, 0 };
	slice = capio_slice(device, name);
	if (!slice)
		fail("%s", capio_error());
	return (struct target){ slice->caps, slice->info.count, 0 };
}

/* Where +OFFSET or -OFFSET starts. A slice's name may have a dash too. */
static const char *find_offset(const char *word)
{
	const char *dash = strrchr(word, '-');

	if (!dash || !isdigit((unsigned char)dash[1]) || strchr(dash, '[') ||
	    capio_slice(device, word))
		return strchr(word, '+');
	return dash;
}

struct target find_target(const char *word)
{
	const char *offset = find_offset(word);
	char copy[MAX_WORD], *index = copy, *name;
	struct target target;
	uint64_t which = 0;

	if (strlen(word) >= sizeof(copy))
		fail("%s is too long for a name", word);
	strcpy(copy, word);
	if (offset)
		copy[offset - word] = '\0';
	name = strsep(&index, "[");
	target = find_name(name);
	target.offset = offset ? number(offset) : 0;
	if (index) {
		char *close = strchr(index, ']');

		if (!close || close[1])
			fail("%s is not NAME[INDEX]+OFFSET", word);
		*close = '\0';
		if (!strcmp(index, "*"))
			return target;
		which = number(index);
	}
	if (which >= target.count)
		fail("the last of %s is %s[%zu]", name, name, target.count - 1);
	target.caps += which;
	target.count = 1;
	return target;
}

struct morello_cap *find_cap(const char *word)
{
	struct target target = find_target(word);

	if (target.count != 1 || target.offset)
		fail("%s: this needs one capability, with no offset", word);
	return target.caps;
}

struct morello_cap *own_slot(const char *name)
{
	size_t index = index_of(name);

	if (!isalpha((unsigned char)*name) || strpbrk(name, "[]+-") ||
	    strlen(name) >= CAPIO_NAME_SIZE)
		fail("a name starts with a letter, has no [ ] + or -, and at most %d characters",
		     CAPIO_NAME_SIZE - 1);
	if (index < first_own ||
	    (first_own && index == named_count && capio_slice(device, name)))
		fail("%s is taken: choose a name of your own", name);
	if (index == MAX_NAMED)
		fail("there is no room for another name: use one again");
	if (index == named_count)
		strcpy(named[named_count++].name, name);
	return &named[index].cap;
}

void name_process_capabilities(void)
{
	morello_copy(own_slot("token"), &device->token);
	morello_get_ddc(own_slot("ddc"));
	morello_get_pcc(own_slot("pcc"));
	first_own = named_count;
}

void list_named(void)
{
	for (size_t i = 0; i < named_count; i++)
		show_line(named[i].name, &named[i].cap);
}
