// SPDX-License-Identifier: BSD-2-Clause
// What C64 shares with A64 has the bytes that the stock assembler gives it.
// RUN: morello-cc -c %s -o %t.o
// RUN: clang --target=aarch64-linux-musl -mcpu=neoverse-n1 -DA64 -c %s -o %t.a64.o
// RUN: diff <(llvm-objdump -dr %t.o | tail -n +3) <(llvm-objdump -dr %t.a64.o | tail -n +3)
// RUN: llvm-objdump -d %t.o | FileCheck %s
// CHECK: b9400420 ldr

#ifdef A64
#define c1  x1
#define c30 x30
#define csp sp
#define cctlr_el0 s3_3_c1_c2_2
#endif

f:	ldr w0, [c1, #4]
	ldrsb x0, [csp, #-1]
	strh wzr, [c30, w2, sxtw #1]
	ldr q0, [csp, x2, lsl #4]
	ldr d0, [c1], #8 ; str s0, [ /* a comment */ c1, #-4]!
	ldp x0, x2, [c1, #16]
	ld1 {v0.16b, v1.16b}, [c1], x2
	st1 {v0.s}[1], [c1]
	mov w0, v1.s[2]
	ldaddal w0, w2, [c1]
	casp x2, x3, x4, x5, [c1]
	stlxr w0, x2, [c1]
	prfm pldl1keep, [c1]
	dc zva, c1
	dc cisw, x1
	ic ivau, c1
	sys #3, c7, c4, #1, x0
	adr c1, 1f + 1
	ldr x0, 1f
	ldr w0, [c1, :lo12:object]
	movz x0, #:abs_g1:object
1:	cset w0, ne
	ubfx x0, x1, #3, #5
	fmov d0, #-1.5
	fcmp d0, #0.0
	mrs x0, tpidr_el0
	mrs x0, cctlr_el0
	msr cctlr_el0, x0
	b.lo f
	bl "c0"
	ret x30

pointer	.req c1
	ldr w0, [pointer]
	.unreq pointer
	.macro load base, offset
	ldr x0, [\base, #\offset * 8]
	.endm
	load c1, 3
