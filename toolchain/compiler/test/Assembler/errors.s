// SPDX-License-Identifier: BSD-2-Clause
// RUN: not morello-cc -c %s -o %t.o 2>&1 | grep error: | FileCheck %s --implicit-check-not=error:
// RUN: test ! -e %t.o

integer .req x1
capability .req c1
ldr w0, [x1]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: the base of an address must be a capability register
ldr c0, [sp, #16]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: the base of an address must be a capability register
ldr w0, [integer]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: the base of an address must be a capability register
ldr w0, [czr]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
ldr c0, [czr]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
ldr w0, [c1, c2]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
ldrb w0, [c1, c2]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: 'ldrb' does not take a capability register here
and x0, c1, #15
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: 'and' does not take a capability register here
cbz capability, .
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: 'cbz' does not take a capability register here
mov x0, c1
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
mov c0, x1
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
mov csp, czr
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
add c0, czr, #1
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
add c0, c1, w2
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: too few operands
add c0, c1, x2, uxtw
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
sub c0, c1, x2
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
csel c0, csp, c1, eq
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
csel c0, c1, c2, maybe
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
gclen w0, c1
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
mrs c0, tpidr_el0
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
adr x0, .
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: 'adr' takes a capability register in C64
adrp x0, object
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: 'adrp' takes a capability register in C64
dc zva, x0
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: 'dc' takes a capability register in C64
add c0, c1, #4097
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: immediate out of range
add c0, c1, #4096, lsl #12
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: immediate out of range
add c0, c1, #1, lsl #4
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
add c0, c1, #0x100000001
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: immediate out of range
add c0, c1, #0.0
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: expected an integer
add c0, c1, #object
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
add c0, c1, x2, lsl #5
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: the shift must be in [0, 4]
scbnds c0, c1, #65
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: immediate out of range
scbnds c0, c1, #-1
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: immediate out of range
alignd c0, c1, #64
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: immediate out of range: expected an integer in [0, 63]
ldr c0, [c1, #65536]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: immediate out of range: expected a multiple of 16 in [0, 65520], or an integer in [-256, 255]
ldr c0, [c1, #264]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: immediate out of range
ldur c0, [c1, #256]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: immediate out of range
str c0, [c1], #8
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: immediate out of range
stp c0, c1, [csp, #1024]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: immediate out of range
ldr c0, [c1, x2, lsl #3]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: the shift must be 0 or 4
ldr c0, [c1, #16
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: too few operands
ldar c0, [c1, #16]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
ldr c0, object
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
ldr w0, [c1, #16384]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: index must be
ldp c0, c0, [c1]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: unpredictable instruction
ldr c0, [c0], #16
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: unpredictable instruction
stxr w1, c0, [c1]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: unpredictable instruction
ldr x0, [c0, :got_lo12:object]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: ':got_lo12:' cannot be used here
add x0, x0, :tprel_lo12_nc:object
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: ':tprel_lo12_nc:' cannot be used here
adrp c0, :tlsdesc:object
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: invalid operand
adrp c0, :gottprel:object + 4
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: expected a thread-local symbol, without an offset
pacia x0, x1
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: instruction requires
.chericap object
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: '.text' cannot hold a capability

// These are known only at the end of the file.
ldr c0, [c0, :got_lo12:object]
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: no adrp in this section names the same entry
.data
unsized: .chericap unsized
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: 'unsized' has no bounds: give it a .size
.chericap local
// CHECK: errors.s:[[@LINE-1]]:{{[0-9]+}}: error: 'local' is thread-local
.section .tbss,"awT",@nobits
local: .zero 4
