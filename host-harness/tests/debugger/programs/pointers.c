// SPDX-License-Identifier: BSD-2-Clause
/* Keeps pointers in every kind of place, and prints each as "EXPRESSION is %#p". */
#include <cheriintrin.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHOW(pointer) printf(#pointer " is %#p\n", (void *)(pointer))
#define APART	      __attribute__((noinline))

struct node {
	int number;
	struct node *next;
	const char *name;
	uintptr_t word;
};

struct node last = { 2, NULL, "last", 7 };
struct node first = { 1, &last, "first", (uintptr_t)&last };
struct node *table[3] = { &first, &last, NULL };
uintptr_t words[3] = { 1, (uintptr_t)&first, 3 };
char *untagged;
int (*function)(const char *) = puts;

APART void innermost(char *whole, char *part)
{
	fflush(stdout);
	SHOW(whole); /* stop */
	SHOW(part);
}

/* It saves no register, so its caller's are saved two frames away. */
APART void between(char *whole, char *part)
{
	innermost(whole, part);
	__asm__ volatile("");
}

/* Both pointers have the same address, and at -O2 they are in registers. */
APART void middle(char *wide, char *narrow, uintptr_t word)
{
	struct node local = { 3, &first, narrow + 1, word };

	between(wide + 1, narrow + 1);
	SHOW(wide);
	SHOW(narrow);
	SHOW(word);
	SHOW(local.name);
	SHOW(local.word);
}

#define EACH(f) \
	f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12)
#define MAKE(n) char *kept##n = malloc(n + 1);
#define USE(n)	SHOW(kept##n);

/* More pointers live across a call than there are registers for them. */
APART void crowded(char *wide, uintptr_t word)
{
	EACH(MAKE)
	middle(wide, cheri_bounds_set(wide, 5), word);
	EACH(USE)
}

int main(int argc, char **argv)
{
	char *heap = strcpy(malloc(32), "text");

	untagged = cheri_tag_clear(heap);
	crowded(heap, (uintptr_t)argv + argc);
	SHOW(heap);
	SHOW(argv);
	SHOW(argv[1]);
	SHOW(*(argv + 2));
	SHOW(first.next);
	SHOW(first.word);
	SHOW(table[1]);
	SHOW(table[0]->next->name);
	SHOW(words[1]);
	SHOW(untagged);
	SHOW(function);
}
