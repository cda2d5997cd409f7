/* SPDX-License-Identifier: BSD-2-Clause */
/* slice: a driver's capabilities, at a prompt. */
#ifndef SLICE_H
#define SLICE_H

#include <capio/capio.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* The role that this process holds. */
extern struct capio *device;

/* main.c. Both fail() and a fault abandon the command in progress. */
__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char *format,
							  ...);
/* @words ends with NULL. Returns whether the command succeeded. */
bool attempt(char **words);
/* Exits, with status 1 if any command has failed. */
_Noreturn void finish(void);

/* names.c */
/* What NAME, NAME[INDEX] or NAME[*] stands for, and any +OFFSET after it. */
struct target {
	struct morello_cap *caps;
	size_t count;
	uint64_t offset;
};

uint64_t number(const char *word);
struct target find_target(const char *word);
/* One capability, with no offset. */
struct morello_cap *find_cap(const char *word);
/* The slot of one of the user's own names, which is made if need be. */
struct morello_cap *own_slot(const char *name);
void name_process_capabilities(void);
void list_named(void);

/* prompt.c */
#define PROMPT	  "slice> "
#define LINE_SIZE 1024
/* Tells `capio shell` that a line is wanted. See capio/teaching/screen.py. */
#define PROMPT_MARK "\033[=p"

/* Returns false at the end of the input. */
bool prompt(char line[LINE_SIZE]);

/* show.c */
void show_line(const char *name, const struct morello_cap *cap);
void show_fields(const struct morello_cap *cap);

/* commands.c */
void run_command(char **words);
void show_help(void);

#endif
