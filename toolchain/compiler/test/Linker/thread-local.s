// SPDX-License-Identifier: BSD-2-Clause
// RUN: morello-cc -nostdlib -I%S/Inputs -Wa,-defsym,ALIGN=16 %s -o %t
// RUN: %S/Inputs/records %t | FileCheck %s -D#START=32
// RUN: morello-cc -nostdlib -I%S/Inputs -Wa,-defsym,ALIGN=64 %s -o %t
// RUN: %S/Inputs/records %t | FileCheck %s -D#START=64

	.include "macros.s"
	.globl _start, global
	.weak missing
_start:	adrp c0, :gottprel:global
// CHECK: done [[#START]] 16
	adrp c0, :gottprel:local
// CHECK-NEXT: done [[#START + 16]] 16
	adrp c0, :gottprel:zeros
// CHECK-NEXT: done [[#START + 32]] 100
	adrp c0, :gottprel:missing
// CHECK-NEXT: done 0 0

// A pointer in a thread-local is made in the image, from which threads copy it.
	.section .tdata,"awT"
image:	object global, 16, ALIGN
	pointer local, target
// CHECK-NEXT: {{^2[0-9a-f]+}}010: writable target 0 3
	.section .tbss,"awT",@nobits
zeros:	.zero 100
	.size zeros, 100
	.data
	object target, 3
