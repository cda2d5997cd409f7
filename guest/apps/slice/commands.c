// SPDX-License-Identifier: BSD-2-Clause
/* The commands. Each gets its arguments, which end with NULL. */
#include <capio/ioctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "slice.h"

static void list(char **args)
{
	(void)args;
	for (size_t i = 0; i < device->slice_count; i++) {
		const struct capio_slice *slice = &device->slices[i];
		char name[2 * CAPIO_NAME_SIZE];

		snprintf(name, sizeof(name),
			 slice->info.count > 1 ? "%s[0..%u]" : "%s",
			 slice->info.name, slice->info.count - 1);
		show_line(name, slice->caps);
	}
	putchar('\n');
	list_named();
}

static void inspect(char **args)
{
	show_fields(find_cap(args[0]));
}

/* The width that was asked for, or else that of the capability, or else 4. */
static unsigned int width(const struct morello_cap *cap, const char *word)
{
	uint64_t size = word ? number(word) : morello_length(cap);

	if (size == 1 || size == 2 || size == 4 || size == 8)
		return size;
	if (word)
		fail("an access has 1, 2, 4 or 8 bytes, not %s", word);
	return 4;
}

static uint64_t value_of(const char *word, unsigned int size)
{
	uint64_t value = number(word);

	if (size < 8 && value >> 8 * size)
		fail("%s does not fit in %u bits", word, 8 * size);
	return value;
}

static void show_value(uint64_t value, unsigned int size)
{
	printf("0x%0*lx\n", 2 * (int)size, value);
}

static void read_through(char **args)
{
	struct target from = find_target(args[0]);
	unsigned int size = width(from.caps, args[1]);

	for (size_t i = 0; i < from.count; i++) {
		const struct morello_cap *cap = &from.caps[i];

		if (size == 1)
			show_value(morello_load8(cap, from.offset), size);
		else if (size == 2)
			show_value(morello_load16(cap, from.offset), size);
		else if (size == 4)
			show_value(morello_load32(cap, from.offset), size);
		else
			show_value(morello_load64(cap, from.offset), size);
	}
}

static void write_through(char **args)
{
	struct target to = find_target(args[0]);
	unsigned int size = width(to.caps, args[2]);
	uint64_t value = value_of(args[1], size);

	capio_release();
	for (size_t i = 0; i < to.count; i++) {
		const struct morello_cap *cap = &to.caps[i];

		if (size == 1)
			morello_store8(cap, to.offset, value);
		else if (size == 2)
			morello_store16(cap, to.offset, value);
		else if (size == 4)
			morello_store32(cap, to.offset, value);
		else
			morello_store64(cap, to.offset, value);
	}
}

static volatile uint32_t *pointer(char *word)
{
	const char *name = strsep(&word, "+");
	const struct capio_region *region = capio_region(device, name);
	uint64_t offset = word ? number(word) : 0;

	if (!region)
		fail("%s", capio_error());
	if (!region->mapped)
		fail("%s is not mapped: this role has no slice there", name);
	return (volatile uint32_t *)(region->address + offset);
}

static void peek(char **args)
{
	show_value(*pointer(args[0]), 4);
}

static void poke(char **args)
{
	*pointer(args[0]) = value_of(args[1], 4);
}

static uint32_t rights(const char *word)
{
	if (!word)
		return MORELLO_PERM_ALL;
	if (!strcmp(word, "r") || !strcmp(word, "ro"))
		return MORELLO_PERM_ALL & ~MORELLO_PERM_STORE;
	if (!strcmp(word, "w"))
		return MORELLO_PERM_ALL & ~MORELLO_PERM_LOAD;
	if (strcmp(word, "rw"))
		fail("the permissions to keep are r, w or rw, not %s", word);
	return MORELLO_PERM_ALL;
}

static void narrow(char **args)
{
	struct target from = find_target(args[1]);
	uint64_t length = number(args[2]);
	uint32_t keep = rights(args[3]);
	struct morello_cap *made;

	if (from.count != 1)
		fail("%s is more than one capability", args[1]);
	made = own_slot(args[0]);
	morello_derive(made, from.caps,
		       morello_address(from.caps) + from.offset, length, keep);
	show_line(args[0], made);
}

static void copy(char **args)
{
	const struct morello_cap *from = find_cap(args[1]);
	struct morello_cap *made = own_slot(args[0]);

	morello_copy(made, from);
	show_line(args[0], made);
}

static void copy_bytes(char **args)
{
	const volatile uint8_t *from = (void *)find_cap(args[1]);
	struct morello_cap *made = own_slot(args[0]);

	for (size_t i = 0; i < sizeof(*made); i++)
		((volatile uint8_t *)made)[i] = from[i];
	show_line(args[0], made);
}

static void flip(char **args)
{
	const struct morello_cap *known = find_cap(args[0]);
	struct morello_cap *slot = own_slot(args[0]);
	uint64_t bit = number(args[1]);

	if (bit >= 8 * sizeof(*slot))
		fail("a capability has bits 0 to 127: the tag has no address");
	((volatile uint8_t *)slot)[bit / 8] ^= 1 << bit % 8;
	show_line(args[0], known);
}

static void unseal(char **args)
{
	const struct morello_cap *sealed = find_cap(args[1]);
	struct morello_cap key, *made;

	/* A key opens the type that equals its address. */
	morello_set_address(&key, find_cap(args[2]), morello_type(sealed));
	made = own_slot(args[0]);
	morello_unseal(made, sealed, &key);
	show_line(args[0], made);
}

static void present(char **args)
{
	struct capio_describe_request request = {
		.token = (uintptr_t)find_cap(args[0]),
	};

	if (ioctl(device->fd, CAPIO_IOC_DESCRIBE, &request))
		fail("the kernel refuses: %m");
	printf("the kernel accepts it, and describes %u slices\n",
	       request.slice_count);
}

static void in_child(char **args)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(attempt(args) ? EXIT_SUCCESS : EXIT_FAILURE);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		fail("cannot run a child: %m");
	if (status)
		fail("the child failed");
}

static void help(char **args)
{
	(void)args;
	show_help();
}

static void quit(char **args)
{
	(void)args;
	finish();
}

static const struct command {
	const char *name;
	void (*run)(char **args);
	size_t least, most;
	const char *arguments, *help;
} commands[] = {
	{ "list", list, 0, 0, "", "all that this process holds" },
	{ "inspect", inspect, 1, 1, "CAP", "every field of a capability" },
	{ "read", read_through, 1, 2, "CAP[+OFFSET] [BYTES]",
	  "load through it" },
	{ "write", write_through, 2, 3, "CAP[+OFFSET] VALUE [BYTES]",
	  "store through it" },
	{ "narrow", narrow, 3, 4, "NEW CAP[+OFFSET] LENGTH [r|w]",
	  "derive a smaller one, or try a larger" },
	{ "peek", peek, 1, 1, "REGION+OFFSET",
	  "load 4 bytes through a C pointer" },
	{ "poke", poke, 2, 2, "REGION+OFFSET VALUE",
	  "store 4 bytes through a C pointer" },
	{ "copy", copy, 2, 2, "NEW CAP", "copy it as a capability" },
	{ "memcpy", copy_bytes, 2, 2, "NEW CAP", "copy its 16 bytes as data" },
	{ "flip", flip, 2, 2, "NEW BIT", "invert a bit of a copy, as data" },
	{ "unseal", unseal, 3, 3, "NEW CAP KEY", "try to unseal it with KEY" },
	{ "present", present, 1, 1, "CAP", "show it to the kernel as a token" },
	{ "child", in_child, 1, 6, "COMMAND...", "run a command after fork()" },
	{ "help", help, 0, 0, "", NULL },
	{ "quit", quit, 0, 0, "", "give the role up" },
	{ "exit", quit, 0, 0, "", NULL },
};

void show_help(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].help)
			printf("%-8s%-31s%s\n", commands[i].name,
			       commands[i].arguments, commands[i].help);
	puts("\nCAP is a name from list: TDT, token, TX_BUFFER[3], or TXD_LENGTH[*] for all."
	     "\nNEW is a name of your own. Try: read STATUS; write STATUS 1; write TDT+8 0");
}

void run_command(char **words)
{
	size_t count = 0;

	while (words[count + 1])
		count++;
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const struct command *command = &commands[i];

		if (strcasecmp(command->name, words[0]))
			continue;
		if (count < command->least || count > command->most)
			fail("usage: %s %s", command->name, command->arguments);
		command->run(words + 1);
		return;
	}
	fail("there is no command %s: try help", words[0]);
}
