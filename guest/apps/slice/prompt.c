// SPDX-License-Identifier: BSD-2-Clause
/* A line from a terminal, with backspace and a history on the arrow keys. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "slice.h"

#define HISTORY	     32
#define ESCAPE	     0x1b
#define DELETE	     0x7f
#define CONTROL(key) ((key) & 0x1f)

enum {
	KEY_UP = 0x100 + 'A',
	KEY_DOWN = 0x100 + 'B',
};

static char history[HISTORY][LINE_SIZE];
static size_t entered;

/* An escape sequence is 0x100 plus its last letter. */
static int next_key(void)
{
	int key = getchar();

	if (key != ESCAPE)
		return key;
	key = getchar();
	if (key != '[' && key != 'O')
		return key;
	do
		key = getchar();
	while (isdigit(key) || key == ';');
	return key == EOF ? EOF : 0x100 + key;
}

static void replace(char *line, const char *text)
{
	printf("\r" PROMPT "%s\033[K", strcpy(line, text));
}

static bool edit(char *line)
{
	size_t back = 0;

	for (*line = '\0'; !fflush(stdout);) {
		size_t length = strlen(line);
		int key = next_key();

		if (key == '\n')
			return true;
		if (key == EOF || (key == CONTROL('D') && !length))
			return false;
		if (key == KEY_UP && back < entered && back < HISTORY) {
			replace(line, history[(entered - ++back) % HISTORY]);
		} else if (key == KEY_DOWN && back > 1) {
			replace(line, history[(entered - --back) % HISTORY]);
		} else if (key == KEY_DOWN || key == CONTROL('C') ||
			   key == CONTROL('U')) {
			replace(line, "");
			back = 0;
		} else if ((key == DELETE || key == '\b') && length) {
			line[length - 1] = '\0';
			fputs("\b \b", stdout);
		} else if (key >= ' ' && key < DELETE &&
			   length < LINE_SIZE - 1) {
			line[length] = putchar(key);
			line[length + 1] = '\0';
		}
	}
	return false;
}

bool prompt(char line[LINE_SIZE])
{
	struct termios usual, keys;
	bool got;

	if (tcgetattr(STDIN_FILENO, &usual))
		return false;
	keys = usual;
	keys.c_lflag &= ~(ICANON | ECHO | ISIG);
	keys.c_cc[VMIN] = 1;
	tcsetattr(STDIN_FILENO, TCSANOW, &keys);
	fputs(PROMPT_MARK PROMPT, stdout);
	got = edit(line);
	tcsetattr(STDIN_FILENO, TCSANOW, &usual);
	putchar('\n');
	if (got && *line)
		strcpy(history[entered++ % HISTORY], line);
	return got;
}
