// SPDX-License-Identifier: BSD-2-Clause
/*
 * Runs test cases on the bare Morello board, one after another: read a state
 * and a few instructions from the file "cases", run them until an exception,
 * and write the state to the file "results". The files are the host's, by
 * semihosting. It judges nothing.
 */
#include "executor.h"

#define END	 0xd4200000 /* BRK #0 */
#define GRANULES (NUM_CAPS - AT_MEMORY)
#define DATA	 ((struct morello_cap *)(DATA_PAGE + PAGE_SIZE) - GRANULES)

#define SCR_LOWER_AARCH64 0x2000531   /* non-secure, with HVC and SCXTNUM */
#define MAIR_NORMAL_FIRST 0x00ff      /* then Device */
#define VTCR_39_BITS	  0x9e023559u /* with the capability bits on */
#define CCTLR_C64E	  0x20
#define EC_SMC		  0x17

#define PTE_TABLE  0x003ull
#define PTE_DATA   (0x743ull | 3ull << 53) /* read and write, never execute */
#define PTE_CODE   (0x7c3ull | 1ull << 61)
#define PTE_STAGE2 0x7ffull
#define PTE_CAPS   (3ull << 60)

#define READ(reg)                                                \
	({                                                       \
		uint64_t value;                                  \
		__asm__ volatile("mrs %0, " #reg : "=r"(value)); \
		value;                                           \
	})
#define WRITE(reg, value)                         \
	__asm__ volatile("msr " #reg ", %0"       \
			 :                        \
			 : "r"((uint64_t)(value)) \
			 : "memory")

/* Three levels, down to the first 2 MiB. */
struct tables {
	uint64_t level[3][512];
} __attribute__((aligned(PAGE_SIZE)));

static struct tables stage1, stage2;
static struct test_case test;
static struct result result;

enum {
	SYS_OPEN = 1,
	SYS_WRITE = 5,
	SYS_READ = 6,
	SYS_EXIT = 0x18
};
enum {
	MODE_READ = 1,
	MODE_WRITE = 5
};

static uint64_t semihost(uint64_t call, uint64_t a, uint64_t b, uint64_t c)
{
	uint64_t block[] = { a, b, c };
	register uint64_t x0 __asm__("x0") = call;
	register uint64_t *x1 __asm__("x1") = block;

	__asm__ volatile("hlt 0xf000" : "+r"(x0) : "r"(x1) : "memory");
	return x0;
}

#define OPEN(name, mode) \
	semihost(SYS_OPEN, (uint64_t)(name), mode, sizeof(name) - 1)

/* Move a whole record, or end the run. Each call returns what is left. */
static void transfer(uint64_t call, uint64_t file, void *record, size_t size)
{
	for (size_t left = size, was; left;) {
		was = left;
		left = semihost(call, file, (uint64_t)record + size - was, was);
		if (left >= was)
			semihost(SYS_EXIT, 0, 0, 0);
	}
}

static uint64_t *descriptor(struct tables *tables, uint64_t address)
{
	return &tables->level[2][address / PAGE_SIZE];
}

static uint64_t link_tables(struct tables *tables)
{
	tables->level[0][0] = (uint64_t)tables->level[1] | PTE_TABLE;
	tables->level[1][0] = (uint64_t)tables->level[2] | PTE_TABLE;
	return (uint64_t)tables;
}

static void set_up(void)
{
	for (uint64_t at = CODE_PAGE; at < VECTOR_PAGE; at += 4)
		*(volatile uint32_t *)at = END;
	for (size_t i = 0; i < sizeof(lower_vectors) / 4; i++)
		((volatile uint32_t *)VECTOR_PAGE)[i] = lower_vectors[i];

	for (uint64_t at = CODE_PAGE; at <= VECTOR_PAGE; at += PAGE_SIZE)
		*descriptor(&stage1, at) = at | PTE_CODE;
	for (uint64_t at = 0; at < 512 * PAGE_SIZE; at += PAGE_SIZE)
		*descriptor(&stage2, at) = at | PTE_STAGE2 | PTE_CAPS;

	WRITE(scr_el3, SCR_LOWER_AARCH64);
	WRITE(ttbr0_el1, link_tables(&stage1));
	WRITE(ttbr0_el2, link_tables(&stage1));
	WRITE(vttbr_el2, link_tables(&stage2));
	WRITE(vtcr_el2, VTCR_39_BITS);
	WRITE(mair_el2, MAIR_NORMAL_FIRST);
}

static void set_controls(void)
{
	*descriptor(&stage1, DATA_PAGE) = DATA_PAGE | PTE_DATA | test.page;
	*descriptor(&stage2, DATA_PAGE) =
		DATA_PAGE | PTE_STAGE2 | test.stage2_page;
	WRITE(hcr_el2, test.hcr);
	WRITE(sctlr_el1, test.sctlr);
	WRITE(sctlr_el2, test.sctlr);
	WRITE(tcr_el1, test.tcr_el1);
	WRITE(tcr_el2, test.tcr_el2);
	WRITE(mair_el1, MAIR_NORMAL_FIRST);
	WRITE(cpacr_el1, test.cpacr);
	WRITE(cptr_el2, test.cptr_el2);
	WRITE(s3_3_c1_c2_2, test.cctlr);
	WRITE(s3_0_c1_c2_2, test.cctlr);
	WRITE(s3_4_c1_c2_2, test.cctlr);
	WRITE(s3_6_c1_c2_2, test.cctlr & ~CCTLR_C64E); /* we are A64 code */
	WRITE(s3_4_c1_c2_3, test.chcr);
	WRITE(s3_6_c1_c2_3, test.cscr);
	WRITE(spsr_el1, test.spsr_el1);
	WRITE(spsr_el3, test.spsr);
	WRITE(far_el1, 0);
	WRITE(far_el2, 0);
	WRITE(far_el3, 0);
	__asm__ volatile(
		"dsb sy; tlbi alle1; tlbi alle2; ic iallu; dsb sy; isb" ::
			: "memory");
}

static void copy_with_tag(struct morello_cap *to,
			  const struct morello_cap *from, uint64_t tag)
{
	uint64_t cap;

	/* clang-format off */
	__asm__(MORELLO_LDR(%0, %3, 0)
		MORELLO_SCTAG(%0, %0, %4)
		MORELLO_STR(%0, %2, 0)
		: "=&r"(cap), "=m"(*to) : "r"(to), "r"(from), "r"(tag), "m"(*from));
	/* clang-format on */
}

static void set_state(void)
{
	for (int i = 0; i < NUM_CAPS; i++)
		copy_with_tag(i < AT_MEMORY ? &result.caps[i] :
					      &DATA[i - AT_MEMORY],
			      &test.caps[i], test.tags >> i);
	for (int i = 0; i < MAX_CODE; i++)
		((volatile uint32_t *)ENTRY)[i] = test.code[i];
}

/* If EL1 or EL2 took the exception, its vector has called us. */
static void record_exception(void)
{
	uint64_t esr = READ(esr_el3), el = READ(spsr_el3) >> 2 & 3;

	if (esr >> 26 != EC_SMC || READ(elr_el3) - VECTOR_PAGE >= PAGE_SIZE) {
		result.vector = 3 << 12;
		result.esr = esr;
		result.far = READ(far_el3);
		result.spsr = READ(spsr_el3);
		return;
	}
	result.vector = el << 12 | (esr & 0xfff);
	result.esr = el == 1 ? READ(esr_el1) : READ(esr_el2);
	result.far = el == 1 ? READ(far_el1) : READ(far_el2);
	result.spsr = el == 1 ? READ(spsr_el1) : READ(spsr_el2);
	morello_copy(&result.caps[AT_PCC], &result.caps[AT_CELR_EL1 + el - 1]);
}

/* Digest the rest of the data page, and leave it zero for the next case. */
static uint64_t collect_strays(void)
{
	uint64_t digest = 0;

	for (struct morello_cap *at = (void *)DATA_PAGE; at < DATA; at++) {
		if (at->bits[0] | at->bits[1]) {
			digest = (digest + (uint64_t)at) * 31 + at->bits[0];
			digest = (digest + morello_tag(at)) * 31 + at->bits[1];
			at->bits[0] = at->bits[1] = 0;
		}
	}
	return digest;
}

static void record_state(void)
{
	for (int i = 0; i < GRANULES; i++)
		morello_copy(&result.caps[AT_MEMORY + i], &DATA[i]);
	result.tags = 0;
	for (int i = 0; i < NUM_CAPS; i++)
		result.tags |= (uint64_t)morello_tag(&result.caps[i]) << i;
	result.page = *descriptor(&stage1, DATA_PAGE) ^ DATA_PAGE ^ PTE_DATA;
	result.stage2_page =
		*descriptor(&stage2, DATA_PAGE) ^ DATA_PAGE ^ PTE_STAGE2;
	result.stray = collect_strays();
}

int main(void)
{
	uint64_t cases = OPEN("cases", MODE_READ);
	uint64_t results = OPEN("results", MODE_WRITE);

	set_up();
	for (;;) {
		transfer(SYS_READ, cases, &test, sizeof(test));
		set_state();
		set_controls();
		switch_to_case(result.caps);
		record_exception();
		record_state();
		transfer(SYS_WRITE, results, &result, sizeof(result));
	}
}
