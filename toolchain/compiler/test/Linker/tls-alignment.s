// SPDX-License-Identifier: BSD-2-Clause
// An offset is as aligned as its variable, wherever the text happens to end.
// RUN: for size in 4 4100; do \
// RUN:   morello-cc -nostdlib -Wa,-defsym,SIZE=$size %s -o %t; \
// RUN:   %S/Inputs/records %t | FileCheck %s; \
// RUN: done
// CHECK: done 16384 4

	.globl _start
_start:	adrp c0, :gottprel:aligned
	.zero SIZE
	.section .tdata,"awT"
	.byte 1
	.section .tbss,"awT",@nobits
	.balign 8192
aligned: .zero 4
	.size aligned, 4
