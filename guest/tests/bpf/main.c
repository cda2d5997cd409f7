// SPDX-License-Identifier: BSD-2-Clause
/* The handlers' verifier and interpreter on the host. */
#include "../fuzz/rng.h"
#include "../check.h"
#include "bpf.h"

#include <stdlib.h>
#include <unistd.h>

#define WORDS 4

/* The first argument's slice. Any other access faults. */
struct device {
	uint32_t words[WORDS];
	uint64_t history; /* a hash of every access */
};

struct outcome {
	struct device device;
	uint64_t finished, result;
	struct capio_handler_access fault;
};

void *capio_port_alloc(size_t size)
{
	return calloc(1, size);
}

void capio_port_free(void *memory)
{
	free(memory);
}

static bool access_device(void *context,
			  const struct capio_handler_access *access,
			  uint32_t *value)
{
	struct device *device = context;
	uint32_t index = (uint32_t)access->offset / sizeof(*value);

	CHECK(access->argument <= CAPIO_HANDLER_SLICES);
	if (access->argument != 1 || index >= WORDS)
		return false;
	if (access->write)
		device->words[index] = *value;
	*value = device->words[index];
	device->history = device->history * 31 + *value + index;
	return true;
}

/* All that the program has not been given or written holds @garbage. */
static struct outcome run(const struct ebpf_instruction *program,
			  struct device device, int garbage)
{
	struct ebpf_machine *machine = malloc(sizeof(*machine));
	struct outcome outcome = { .device = device };

	memset(machine, garbage, sizeof(*machine));
	machine->device = access_device;
	machine->context = &outcome.device;
	outcome.finished = capio_bpf_run(machine, program);
	if (outcome.finished)
		outcome.result = machine->registers[0];
	else
		outcome.fault = machine->access;
	free(machine);
	return outcome;
}

/* Prints the refusal, the fault or the result. Returns whether it was run. */
static bool judge(const struct ebpf_instruction *given, uint32_t length,
		  struct device device)
{
	/* Of the exact size, so that the sanitizer sees a step past its end. */
	struct ebpf_instruction *program = calloc(length, sizeof(*program));
	struct capio_error error;
	struct outcome one, other;

	memcpy(program, given, length * sizeof(*program));
	if (capio_bpf_verify(program, length, 2, &error)) {
		puts(error.text);
		free(program);
		return false;
	}
	one = run(program, device, 0x00);
	other = run(program, device, 0xa5);
	free(program);
	CHECK(!memcmp(&one, &other, sizeof(one)));
	if (one.finished)
		printf("result %#llx\n", (unsigned long long)one.result);
	else
		printf("fault at %u: %s %u%+d\n", one.fault.instruction,
		       one.fault.write ? "write" : "read", one.fault.argument,
		       one.fault.offset);
	return true;
}

/* Standard input has programs: a length, the device's words, and the code. */
STEP(judge_programs)
{
	static struct ebpf_instruction program[2 * CAPIO_HANDLER_LENGTH];
	struct device device = { 0 };
	uint32_t length;

	while (fread(&length, sizeof(length), 1, stdin)) {
		CHECK(length <= LENGTH(program));
		CHECK(fread(device.words, sizeof(device.words), 1, stdin));
		CHECK(fread(program, sizeof(*program), length, stdin) ==
		      length);
		judge(program, length, device);
	}
}

static int any_register(void)
{
	return one_in(20) ? below(16) : below(4);
}

/* Mostly well formed, so that what refuses it is its place in the program. */
static struct ebpf_instruction any_instruction(void)
{
	struct ebpf_instruction insn = { .destination = any_register() };
	bool in_register = one_in(2);

	switch (below(4)) {
	case 0:
		insn.opcode = (one_in(2) ? EBPF_JMP32 : EBPF_JMP64) |
			      below(15) << 4 | in_register << 3;
		insn.offset = below(9) - 3;
		if (one_in(8))
			return (struct ebpf_instruction){
				.opcode = EBPF_JMP64 | EBPF_JA,
				.offset = insn.offset
			};
		break;
	case 1:
		insn.opcode = EBPF_MODE_MEMORY | (EBPF_LDX + below(3)) |
			      (one_in(2) ? below(4) << 3 : 0);
		in_register = EBPF_CLASS(insn.opcode) != EBPF_ST;
		insn.offset = one_in(8) ? -EBPF_STACK_SIZE : 0;
		insn.offset += (below(5) - 3) * (one_in(4) ? 1 : 4);
		if (one_in(3))
			break;
		if (EBPF_CLASS(insn.opcode) == EBPF_LDX) {
			insn.source = EBPF_FRAME_POINTER;
			return insn;
		}
		insn.destination = EBPF_FRAME_POINTER;
		break;
	default:
		insn.opcode = (one_in(2) ? EBPF_ALU32 : EBPF_ALU64) |
			      below(15) << 4 | in_register << 3;
	}
	if (in_register)
		insn.source = any_register();
	else
		insn.immediate = awkward_number();
	return insn;
}

static uint32_t mutate(struct ebpf_instruction *program, uint32_t length)
{
	struct ebpf_instruction *insn = &program[below(length)];
	size_t after = (program + length - insn) * sizeof(*insn);

	switch (below(8)) {
	case 0:
		((uint8_t *)insn)[below(4)] ^= 1 << below(8);
		return length;
	case 1:
	case 2:
		memmove(insn, insn + 1, after);
		return length - 1;
	case 3:
		memmove(insn + 2, insn, after);
		insn[0] = (struct ebpf_instruction){ .opcode = EBPF_LOAD_WIDE };
		insn[1] =
			(struct ebpf_instruction){ .immediate = random_bits() };
		return length + 2;
	default:
		memmove(insn + 1, insn, after);
		*insn = any_instruction();
		return length + 1;
	}
}

/* Takes SEED CASES. Each case is the last accepted program, changed once. */
STEP(fuzz)
{
	static const struct ebpf_instruction first[] = {
		{ .opcode = EBPF_ALU64 | EBPF_MOV },
		{ .opcode = EBPF_JMP64 | EBPF_EXIT },
	};
	struct ebpf_instruction kept[32] = { 0 }, next[LENGTH(kept)];
	struct device device = { { 1, 2, 3, 4 }, 0 };
	uint32_t length = 0;

	rng_seed(strtoull(test_arguments[0], NULL, 0));
	for (long left = atol(test_arguments[1]); left > 0; left--) {
		uint32_t changed;

		if (!length || length + 2 >= LENGTH(kept) || one_in(200)) {
			memcpy(kept, first, sizeof(first));
			length = LENGTH(first);
		}
		memcpy(next, kept, sizeof(kept));
		changed = mutate(next, length);
		alarm(2); /* ends a program that loops */
		if (judge(next, changed, device)) {
			memcpy(kept, next, sizeof(kept));
			length = changed;
		}
	}
}
