// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The verifier. It tracks no values, so its time is linear. It decodes every
 * instruction, and counts the ways into each. It then takes an instruction once
 * all that lead to it are done, and so knows what has been written on every
 * path. Whatever it never takes is in a loop, or after one. (A jump backwards
 * need not be a loop: clang moves rare branches to the end.)
 */
#include "bpf.h"

#define REGISTER(number) (1u << (number))

/* What has not been written yet, on at least one path. */
struct unwritten {
	uint16_t registers;
	uint8_t stack[EBPF_STACK_SIZE / 8]; /* a bit for each byte */
};

struct node {
	/* Registers. A base of r10 is not among those that it reads. */
	uint16_t reads, writes;
	int stack_size; /* of its access, if that is to the stack */
	int successor_count;
	int32_t successors[2];
	bool is_upper_half;
	uint32_t ways_in; /* those not yet taken */
	struct node *next_ready;
	struct unwritten before;
};

struct verifier {
	const struct ebpf_instruction *program;
	uint32_t length;
	struct node *nodes;
	struct capio_error *error;
};

static const char unknown[] = "it is not one that handlers may use";

static void add_successor(struct node *node, int32_t at)
{
	node->successors[node->successor_count++] = at;
}

/* These fill @node in, and return what is wrong, or NULL. */

static const char *decode_operand(struct node *node,
				  const struct ebpf_instruction *insn,
				  bool in_register)
{
	if (in_register)
		node->reads |= REGISTER(insn->source);
	return (in_register ? insn->immediate : insn->source) ? unknown : NULL;
}

static const char *decode_arithmetic(struct node *node,
				     const struct ebpf_instruction *insn)
{
	enum ebpf_arithmetic operation = EBPF_OPERATION(insn->opcode);
	bool in_register = insn->opcode & EBPF_FROM_REGISTER;
	int32_t immediate = insn->immediate;

	node->writes = REGISTER(insn->destination);
	node->reads = operation == EBPF_MOV ? 0 : node->writes;
	if (insn->offset || operation > EBPF_END ||
	    (operation == EBPF_NEG && (in_register || immediate)))
		return unknown;
	if (operation != EBPF_END)
		return decode_operand(node, insn, in_register);
	if (EBPF_CLASS(insn->opcode) != EBPF_ALU32 || insn->source ||
	    (immediate != 16 && immediate != 32 && immediate != 64))
		return unknown;
	return NULL;
}

static const char *decode_jump(struct node *node,
			       const struct ebpf_instruction *insn, int32_t at)
{
	enum ebpf_jump operation = EBPF_OPERATION(insn->opcode);
	bool has_operands = insn->opcode != (EBPF_JMP64 | operation) ||
			    insn->destination || insn->source ||
			    insn->immediate;

	switch (operation) {
	case EBPF_CALL:
		return "it is a call, and there are no helpers or functions";
	case EBPF_EXIT:
		node->reads = REGISTER(0);
		return has_operands || insn->offset ? unknown : NULL;
	case EBPF_JA:
		add_successor(node, at + 1 + insn->offset);
		return has_operands ? unknown : NULL;
	default:
		if (operation > EBPF_JSLE)
			return unknown;
		add_successor(node, at + 1);
		add_successor(node, at + 1 + insn->offset);
		node->reads = REGISTER(insn->destination);
		return decode_operand(node, insn,
				      insn->opcode & EBPF_FROM_REGISTER);
	}
}

static const char *decode_access(struct node *node,
				 const struct ebpf_instruction *insn)
{
	enum ebpf_class class = EBPF_CLASS(insn->opcode);
	int size = ebpf_access_size(insn->opcode);

	if (EBPF_MODE(insn->opcode) != EBPF_MODE_MEMORY)
		return unknown;
	if (ebpf_base(insn) != EBPF_FRAME_POINTER) {
		/* A device may answer another width with an abort. */
		if (size != CAPIO_MMIO_WORD)
			return "an access to the device must have 32 bits";
		node->reads = REGISTER(ebpf_base(insn));
	} else if (insn->offset < -EBPF_STACK_SIZE || insn->offset > -size) {
		return "it reaches outside the stack";
	} else {
		node->stack_size = size;
	}
	if (class != EBPF_LDX)
		return decode_operand(node, insn, class == EBPF_STX);
	node->writes = REGISTER(insn->destination);
	return insn->immediate ? unknown : NULL;
}

static const char *decode_wide_load(const struct verifier *verifier,
				    uint32_t at)
{
	const struct ebpf_instruction *insn = &verifier->program[at];
	const struct ebpf_instruction *upper = insn + 1;

	if (insn->opcode != EBPF_LOAD_WIDE || insn->offset)
		return unknown;
	if (insn->source)
		return "it loads an address, and there are no maps";
	if (at + 1 == verifier->length || upper->opcode || upper->destination ||
	    upper->source || upper->offset)
		return "its second half is missing";
	verifier->nodes[at].writes = REGISTER(insn->destination);
	verifier->nodes[at + 1].is_upper_half = true;
	return NULL;
}

static const char *decode(const struct verifier *verifier, uint32_t at)
{
	const struct ebpf_instruction *insn = &verifier->program[at];
	struct node *node = &verifier->nodes[at];
	const char *wrong;

	switch (EBPF_CLASS(insn->opcode)) {
	case EBPF_JMP32:
	case EBPF_JMP64:
		wrong = decode_jump(node, insn, at);
		break;
	case EBPF_ALU32:
	case EBPF_ALU64:
		wrong = decode_arithmetic(node, insn);
		add_successor(node, at + 1);
		break;
	case EBPF_LD:
		wrong = decode_wide_load(verifier, at);
		add_successor(node, at + 2);
		break;
	default:
		wrong = decode_access(node, insn);
		add_successor(node, at + 1);
	}
	if (wrong)
		return wrong;
	if ((node->reads | node->writes) >> (EBPF_FRAME_POINTER + 1))
		return "it names a register past r10";
	if ((node->reads | node->writes) & REGISTER(EBPF_FRAME_POINTER))
		return "it uses r10 as a value; take no address of a local variable";
	return NULL;
}

static const char *count_ways(const struct verifier *verifier, uint32_t at)
{
	const struct node *node = &verifier->nodes[at];

	for (int i = 0; i < node->successor_count; i++) {
		uint32_t next = node->successors[i];

		if (next >= verifier->length)
			return "it leads out of the program";
		if (verifier->nodes[next].is_upper_half)
			return "it jumps into the middle of an instruction";
		verifier->nodes[next].ways_in++;
	}
	return NULL;
}

static const char *check_reached(const struct verifier *verifier, uint32_t at)
{
	return at && !verifier->nodes[at].ways_in ? "nothing leads to it" :
						    NULL;
}

/* Of the instructions that were never taken, one must jump back. */
static const char *check_no_loop(const struct verifier *verifier, uint32_t at)
{
	const struct node *node = &verifier->nodes[at];

	for (int i = 0; node->ways_in && i < node->successor_count; i++)
		if ((uint32_t)node->successors[i] <= at)
			return "it is in or after a loop";
	return NULL;
}

static int refuse(const struct verifier *verifier, uint32_t at, const char *why)
{
	return capio_refuse(verifier->error, "instruction %u: %s", at, why);
}

static int for_each_instruction(const struct verifier *verifier,
				const char *(*check)(const struct verifier *,
						     uint32_t at))
{
	for (uint32_t at = 0; at < verifier->length; at++) {
		const char *wrong = verifier->nodes[at].is_upper_half ?
					    NULL :
					    check(verifier, at);

		if (wrong)
			return refuse(verifier, at, wrong);
	}
	return 0;
}

/* Turns what is unwritten before an instruction into what is after it. */
static int step(const struct verifier *verifier, uint32_t at,
		struct unwritten *state)
{
	const struct ebpf_instruction *insn = &verifier->program[at];
	const struct node *node = &verifier->nodes[at];

	if (node->reads & state->registers)
		return capio_refuse(
			verifier->error,
			"instruction %u: it reads r%d, which may be unwritten",
			at, __builtin_ctz(node->reads & state->registers));
	state->registers &= ~node->writes;

	for (int i = 0; i < node->stack_size; i++) {
		unsigned int byte = EBPF_STACK_SIZE + insn->offset + i;
		uint8_t *bits = &state->stack[byte / 8], bit = 1 << byte % 8;

		if (EBPF_CLASS(insn->opcode) != EBPF_LDX)
			*bits &= ~bit;
		else if (*bits & bit)
			return refuse(verifier, at,
				      "it reads stack that may be unwritten");
	}
	return 0;
}

static void merge(struct unwritten *into, const struct unwritten *from)
{
	into->registers |= from->registers;
	for (size_t i = 0; i < sizeof(into->stack); i++)
		into->stack[i] |= from->stack[i];
}

static int follow_paths(const struct verifier *verifier, uint32_t arguments)
{
	struct node *first = verifier->nodes;
	struct node *ready = first->ways_in ? NULL : first;

	memset(&first->before, 0xff, sizeof(first->before));
	for (uint32_t number = 1; number <= arguments; number++)
		first->before.registers &= ~REGISTER(number);

	while (ready) {
		const struct node *node = ready;
		struct unwritten state = node->before;
		int err = step(verifier, node - first, &state);

		if (err)
			return err;
		ready = node->next_ready;
		for (int i = 0; i < node->successor_count; i++) {
			struct node *next = first + node->successors[i];

			merge(&next->before, &state);
			if (!--next->ways_in) {
				next->next_ready = ready;
				ready = next;
			}
		}
	}
	return 0;
}

int capio_bpf_check_length(uint32_t length, struct capio_error *error)
{
	if (length && length <= CAPIO_HANDLER_LENGTH)
		return 0;
	return capio_refuse(error, "it has %u instructions, and needs 1 to %u",
			    length, CAPIO_HANDLER_LENGTH);
}

int capio_bpf_verify(const struct ebpf_instruction *program, uint32_t length,
		     uint32_t arguments, struct capio_error *error)
{
	struct verifier verifier = { program, length, NULL, error };
	int err = capio_bpf_check_length(length, error);

	if (err)
		return err;
	verifier.nodes = capio_port_alloc(length * sizeof(*verifier.nodes));
	if (!verifier.nodes)
		return -ENOMEM;

	/* Each check relies on those before it. */
	err = for_each_instruction(&verifier, decode);
	if (!err)
		err = for_each_instruction(&verifier, count_ways);
	if (!err)
		err = for_each_instruction(&verifier, check_reached);
	if (!err)
		err = follow_paths(&verifier, arguments);
	if (!err)
		err = for_each_instruction(&verifier, check_no_loop);
	capio_port_free(verifier.nodes);
	return err;
}
