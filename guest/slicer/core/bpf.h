/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The eBPF of interrupt handlers: RFC 9669's encoding, less calls, atomics and
 * what LLVM's -mcpu=v4 added.
 *
 * A program has two kinds of memory. It reaches its stack only as r10 plus a
 * constant, which the verifier checks. Any other address names one of its
 * arguments and an offset, and goes unchecked to that argument's capability.
 * So no register ever holds an address of the kernel's.
 */
#ifndef CAPIO_CORE_BPF_H
#define CAPIO_CORE_BPF_H

#include <capio/interrupt-types.h>

#include "manifest.h"

#define EBPF_FRAME_POINTER 10
#define EBPF_STACK_SIZE	   512

/* As it lies in memory on a little-endian machine. */
struct ebpf_instruction {
	uint8_t opcode;
	uint8_t destination : 4;
	uint8_t source : 4;
	int16_t offset;
	int32_t immediate;
};

#define EBPF_CLASS(opcode) ((opcode) & 0x07)

enum ebpf_class {
	EBPF_LD,
	EBPF_LDX,
	EBPF_ST,
	EBPF_STX,
	EBPF_ALU32,
	EBPF_JMP64,
	EBPF_JMP32,
	EBPF_ALU64,
};

/* Of arithmetic and jumps. */
#define EBPF_OPERATION(opcode) ((opcode) & 0xf0)
#define EBPF_FROM_REGISTER     0x08

enum ebpf_arithmetic {
	EBPF_ADD = 0x00,
	EBPF_SUB = 0x10,
	EBPF_MUL = 0x20,
	EBPF_DIV = 0x30,
	EBPF_OR = 0x40,
	EBPF_AND = 0x50,
	EBPF_LSH = 0x60,
	EBPF_RSH = 0x70,
	EBPF_NEG = 0x80,
	EBPF_MOD = 0x90,
	EBPF_XOR = 0xa0,
	EBPF_MOV = 0xb0,
	EBPF_ARSH = 0xc0,
	EBPF_END = 0xd0,
};

enum ebpf_jump {
	EBPF_JA = 0x00,
	EBPF_JEQ = 0x10,
	EBPF_JGT = 0x20,
	EBPF_JGE = 0x30,
	EBPF_JSET = 0x40,
	EBPF_JNE = 0x50,
	EBPF_JSGT = 0x60,
	EBPF_JSGE = 0x70,
	EBPF_CALL = 0x80,
	EBPF_EXIT = 0x90,
	EBPF_JLT = 0xa0,
	EBPF_JLE = 0xb0,
	EBPF_JSLT = 0xc0,
	EBPF_JSLE = 0xd0,
};

/* Of loads and stores. */
#define EBPF_MODE(opcode) ((opcode) & 0xe0)
#define EBPF_MODE_MEMORY  0x60
/* Loads 64 bits, of which the next slot has the upper half. */
#define EBPF_LOAD_WIDE 0x18

static inline int ebpf_access_size(uint8_t opcode)
{
	static const uint8_t sizes[] = { 4, 2, 1, 8 };

	return sizes[opcode >> 3 & 3];
}

/* The register that a load or a store takes its address from. */
static inline unsigned int ebpf_base(const struct ebpf_instruction *insn)
{
	return EBPF_CLASS(insn->opcode) == EBPF_LDX ? insn->source :
						      insn->destination;
}

int capio_bpf_check_length(uint32_t length, struct capio_error *error);

/*
 * Accepts a program of any content only if, given @arguments, it runs no
 * instruction twice, reads nothing that it has not written, keeps within its
 * stack, and ends with a result.
 */
int capio_bpf_verify(const struct ebpf_instruction *program, uint32_t length,
		     uint32_t arguments, struct capio_error *error);

struct ebpf_machine {
	/* Makes one access of 32 bits. Returns false if it faulted. */
	bool (*device)(void *context, const struct capio_handler_access *access,
		       uint32_t *value);
	void *context;
	struct capio_handler_access access; /* the latest */
	uint64_t registers[EBPF_FRAME_POINTER];
	uint8_t stack[EBPF_STACK_SIZE];
};

/*
 * Runs a verified program, and leaves its result in register 0. Returns false
 * if an access faulted. It neither sleeps nor needs the slicer's lock.
 */
bool capio_bpf_run(struct ebpf_machine *machine,
		   const struct ebpf_instruction *program);

#endif
