// SPDX-License-Identifier: BSD-2-Clause
/* A stack machine, which counts the steps of Collatz sequences. */
#include "benchmark.h"

enum opcode {
	PUSH,
	LOAD,
	STORE,
	ADD,
	MULTIPLY,
	DIVIDE,
	AND,
	LESS,
	JUMP,
	UNLESS,
	RETURN
};

struct instruction {
	uint8_t opcode;
	int16_t operand;
};

enum {
	VALUE,
	STEPS
};

/* Not const, so that the compiler cannot know it. */
struct instruction program[] = {
	{ PUSH, 1 },	 { LOAD, VALUE },  { LESS, 0 },	     { UNLESS, 25 },
	{ LOAD, STEPS }, { PUSH, 1 },	   { ADD, 0 },	     { STORE, STEPS },
	{ LOAD, VALUE }, { PUSH, 1 },	   { AND, 0 },	     { UNLESS, 19 },
	{ LOAD, VALUE }, { PUSH, 3 },	   { MULTIPLY, 0 },  { PUSH, 1 },
	{ ADD, 0 },	 { STORE, VALUE }, { JUMP, 0 },	     { LOAD, VALUE },
	{ PUSH, 2 },	 { DIVIDE, 0 },	   { STORE, VALUE }, { JUMP, 0 },
	{ JUMP, 0 },	 { LOAD, STEPS },  { RETURN, 0 },
};

static int64_t interpret(const struct instruction *code, int64_t *variables)
{
	int64_t stack[16], *top = stack;

	for (const struct instruction *next = code;;) {
		struct instruction now = *next++;

		switch (now.opcode) {
		case PUSH:
			*++top = now.operand;
			break;
		case LOAD:
			*++top = variables[now.operand];
			break;
		case STORE:
			variables[now.operand] = *top--;
			break;
		case ADD:
			top--, top[0] += top[1];
			break;
		case MULTIPLY:
			top--, top[0] *= top[1];
			break;
		case DIVIDE:
			top--, top[0] /= top[1];
			break;
		case AND:
			top--, top[0] &= top[1];
			break;
		case LESS:
			top--, top[0] = top[0] < top[1];
			break;
		case UNLESS:
			if (*top--)
				break;
			/* fall through */
		case JUMP:
			next = code + now.operand;
			break;
		default:
			return *top;
		}
	}
}

uint64_t work(void)
{
	uint64_t digest = 0;

	for (int start = 1; start < 800; start++)
		digest = mix(digest,
			     interpret(program, (int64_t[]){ start, 0 }));
	return digest;
}
