// SPDX-License-Identifier: BSD-2-Clause
// The same text is another instruction once a name in it has changed.
// RUN: printf "nop\nnop\n" > %t.inc
// RUN: sed "s|INCLUDED|%t.inc|" %s | morello-cc -x assembler -c - -o %t.o
// RUN: llvm-objdump -d %t.o | FileCheck %s

.macro both
mov value, #1
mov x0, #N
.endm

// CHECK: mov x1, #0x1
// CHECK-NEXT: mov x0, #0x2
value .req x1
.set N, 2
both

// CHECK-NEXT: mov x2, #0x1
// CHECK-NEXT: mov x0, #0x3
.unreq value
value .req x2
.set N, 3
both

// CHECK-NEXT: add x0, x0, #0x1
// CHECK-NEXT: add x0, x0, #0x1
// CHECK-NEXT: nop
// CHECK-NEXT: add x0, x0, #0x1, lsl #12
add x0, x0, #1
add x0, x0, #1;nop
add x0, x0, #1/*
*/, lsl #12

// CHECK-COUNT-2: nop
// CHECK-NEXT: yield
.include "INCLUDED"
yield
