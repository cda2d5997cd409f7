/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The memory map and the records of the case executor. The host's side of both
 * is capio/isa/case.py.
 */
#ifndef EXECUTOR_H
#define EXECUTOR_H

/* All that a case below EL3 has mapped, each page at its own address. */
#define CODE_PAGE    0x10000
#define LANDING_PAGE 0x11000
#define VECTOR_PAGE  0x12000
#define DATA_PAGE    0x20000
#define PAGE_SIZE    0x1000

#define ENTRY	 (CODE_PAGE + 0x800)
#define MAX_CODE 8

/* Places in the array of capabilities. C0 to C30 come first. */
#define AT_CSP_EL0	31
#define AT_CSP_EL1	32
#define AT_CSP_EL2	33
#define AT_RCSP_EL0	34
#define AT_DDC_EL0	35
#define AT_DDC_EL1	36
#define AT_DDC_EL2	37
#define AT_RDDC_EL0	38
#define AT_CTPIDR_EL0	39
#define AT_CTPIDR_EL1	40
#define AT_CTPIDRRO_EL0 41
#define AT_RCTPIDR_EL0	42
#define AT_CID_EL0	43
#define AT_CELR_EL1	44
#define AT_CELR_EL2	45
#define AT_CVBAR_EL1	46
#define AT_PCC		47
#define AT_MEMORY	48
#define NUM_CAPS	64

#ifndef __ASSEMBLER__

#include <capio/morello.h>

struct test_case {
	struct morello_cap caps[NUM_CAPS];
	uint64_t tags;
	uint64_t spsr, spsr_el1, sctlr, tcr_el1, tcr_el2, cpacr, cptr_el2, hcr;
	uint64_t cctlr, chcr, cscr;
	uint64_t page, stage2_page; /* descriptor bits of the data page */
	uint32_t code[MAX_CODE];
};

struct result {
	struct morello_cap caps[NUM_CAPS];
	uint64_t simd[32][2];
	uint64_t tags;
	uint64_t esr, far, spsr;
	uint64_t vector; /* level << 12 | offset in the table */
	uint64_t page, stage2_page;
	uint64_t stray;
};

/*
 * Load every register from @caps, and return to the case. At the next exception
 * to EL3, save them there and the SIMD registers just behind, and come back.
 */
void switch_to_case(struct morello_cap *caps);

/* The vector table of EL1 and EL2: each entry calls SMC with its offset. */
extern const uint32_t lower_vectors[0x800 / 4];

#endif
#endif
