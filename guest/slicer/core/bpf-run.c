// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The interpreter. It checks nothing that the verifier or the processor does. */
#include "bpf.h"

/* Argument n is the number n * 2^32, and claims all within 2^31 of that. */
#define ARGUMENT_SHIFT 32

static uint64_t low_bits(uint64_t value, unsigned int bits)
{
	return value << (64 - bits) >> (64 - bits);
}

static int64_t sign_extend(uint64_t value, unsigned int bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* The operands have been truncated to @bits. */
static uint64_t calculate(enum ebpf_arithmetic operation, uint64_t a,
			  uint64_t b, unsigned int bits)
{
	switch (operation) {
	case EBPF_ADD:
		return a + b;
	case EBPF_SUB:
		return a - b;
	case EBPF_MUL:
		return a * b;
	case EBPF_DIV:
		return b ? a / b : 0;
	case EBPF_MOD:
		return b ? a % b : a;
	case EBPF_OR:
		return a | b;
	case EBPF_AND:
		return a & b;
	case EBPF_XOR:
		return a ^ b;
	case EBPF_LSH:
		return a << b % bits;
	case EBPF_RSH:
		return a >> b % bits;
	case EBPF_ARSH:
		return sign_extend(a, bits) >> b % bits;
	case EBPF_NEG:
		return -a;
	default:
		return b;
	}
}

static bool is_taken(enum ebpf_jump condition, uint64_t a, uint64_t b,
		     unsigned int bits)
{
	switch (condition) {
	case EBPF_JEQ:
		return a == b;
	case EBPF_JNE:
		return a != b;
	case EBPF_JSET:
		return a & b;
	case EBPF_JGT:
		return a > b;
	case EBPF_JGE:
		return a >= b;
	case EBPF_JLT:
		return a < b;
	case EBPF_JLE:
		return a <= b;
	case EBPF_JSGT:
		return sign_extend(a, bits) > sign_extend(b, bits);
	case EBPF_JSGE:
		return sign_extend(a, bits) >= sign_extend(b, bits);
	case EBPF_JSLT:
		return sign_extend(a, bits) < sign_extend(b, bits);
	case EBPF_JSLE:
		return sign_extend(a, bits) <= sign_extend(b, bits);
	default:
		return true;
	}
}

static uint64_t operand(const struct ebpf_machine *machine,
			const struct ebpf_instruction *insn, bool in_register)
{
	return in_register ? machine->registers[insn->source] :
			     (uint64_t)insn->immediate;
}

static void arithmetic(struct ebpf_machine *machine,
		       const struct ebpf_instruction *insn, unsigned int bits)
{
	enum ebpf_arithmetic operation = EBPF_OPERATION(insn->opcode);
	bool flag = insn->opcode & EBPF_FROM_REGISTER;
	uint64_t *destination = &machine->registers[insn->destination];
	uint64_t a = *destination, b;

	/* Here the flag asks for big-endian, and the immediate is the width. */
	if (operation == EBPF_END) {
		bits = insn->immediate;
		*destination = flag ? __builtin_bswap64(a) >> (64 - bits) :
				      low_bits(a, bits);
		return;
	}
	a = low_bits(a, bits);
	b = low_bits(operand(machine, insn, flag), bits);
	*destination = low_bits(calculate(operation, a, b, bits), bits);
}

/* How many instructions to skip. */
static int jump(const struct ebpf_machine *machine,
		const struct ebpf_instruction *insn, unsigned int bits)
{
	uint64_t a = machine->registers[insn->destination];
	uint64_t b = operand(machine, insn, insn->opcode & EBPF_FROM_REGISTER);
	bool taken = is_taken(EBPF_OPERATION(insn->opcode), low_bits(a, bits),
			      low_bits(b, bits), bits);

	return taken ? insn->offset : 0;
}

static void access_stack(struct ebpf_machine *machine, int offset, int size,
			 bool store, uint64_t *value)
{
	uint8_t *bytes = machine->stack + EBPF_STACK_SIZE + offset;

	for (int i = 0; i < size; i++)
		if (store)
			bytes[i] = (uint8_t)(*value >> 8 * i);
		else
			*value |= (uint64_t)bytes[i] << 8 * i;
}

static bool access_device(struct ebpf_machine *machine, uint32_t at,
			  uint64_t address, bool store, uint64_t *value)
{
	int32_t offset = (int32_t)address;
	uint64_t argument = (address - offset) >> ARGUMENT_SHIFT;
	uint32_t word = (uint32_t)*value;
	bool done;

	machine->access = (struct capio_handler_access){
		.instruction = at,
		.argument = argument <= CAPIO_HANDLER_SLICES ? argument : 0,
		.offset = offset,
		.write = store,
	};
	done = machine->device(machine->context, &machine->access, &word);
	*value = word;
	return done;
}

static bool load_or_store(struct ebpf_machine *machine,
			  const struct ebpf_instruction *insn, uint32_t at)
{
	enum ebpf_class class = EBPF_CLASS(insn->opcode);
	bool store = class != EBPF_LDX;
	uint64_t value = store ? operand(machine, insn, class == EBPF_STX) : 0;
	unsigned int base = ebpf_base(insn);

	if (base == EBPF_FRAME_POINTER)
		access_stack(machine, insn->offset,
			     ebpf_access_size(insn->opcode), store, &value);
	else if (!access_device(machine, at,
				machine->registers[base] + insn->offset, store,
				&value))
		return false;
	if (!store)
		machine->registers[insn->destination] = value;
	return true;
}

bool capio_bpf_run(struct ebpf_machine *machine,
		   const struct ebpf_instruction *program)
{
	for (uint64_t n = 1; n <= CAPIO_HANDLER_SLICES; n++)
		machine->registers[n] = n << ARGUMENT_SHIFT;

	for (uint32_t at = 0;; at++) {
		const struct ebpf_instruction *insn = &program[at];
		enum ebpf_class class = EBPF_CLASS(insn->opcode);

		switch (class) {
		case EBPF_ALU32:
		case EBPF_ALU64:
			arithmetic(machine, insn,
				   class == EBPF_ALU32 ? 32 : 64);
			break;
		case EBPF_JMP32:
		case EBPF_JMP64:
			if (EBPF_OPERATION(insn->opcode) == EBPF_EXIT)
				return true;
			at += jump(machine, insn,
				   class == EBPF_JMP32 ? 32 : 64);
			break;
		case EBPF_LD:
			machine->registers[insn->destination] =
				(uint32_t)insn->immediate |
				(uint64_t)program[++at].immediate << 32;
			break;
		default:
			if (!load_or_store(machine, insn, at))
				return false;
		}
	}
}
