// SPDX-License-Identifier: BSD-2-Clause
/* Counts the words of a text in a hash table with chains. */
#include "benchmark.h"

struct entry {
	struct entry *next;
	unsigned count;
	char word[];
};

static char text[200000];
static struct entry *buckets[1021];

static bool equal(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

static struct entry *intern(const char *word, size_t length)
{
	struct entry **link, *entry;
	uint32_t hash = 5381;

	for (const char *c = word; *c; c++)
		hash = hash * 33 + *c;
	for (link = &buckets[hash % COUNT(buckets)]; *link;
	     link = &(*link)->next)
		if (equal((*link)->word, word))
			return *link;
	entry = *link = allocate(sizeof(*entry) + length + 1);
	entry->next = NULL;
	entry->count = 0;
	for (size_t i = 0; i <= length; i++)
		entry->word[i] = word[i];
	return entry;
}

uint64_t work(void)
{
	uint64_t digest = 0;

	random_text(text, sizeof(text));
	for (const char *at = text; *at; at += *at == ' ') {
		char word[32];
		size_t length = 0;

		while (*at && *at != ' ' && length < sizeof(word) - 1)
			word[length++] = *at++;
		word[length] = 0;
		intern(word, length)->count++;
	}
	for (size_t i = 0; i < COUNT(buckets); i++)
		for (; buckets[i]; buckets[i] = buckets[i]->next)
			digest = mix(digest, buckets[i]->count);
	return digest;
}
