// SPDX-License-Identifier: BSD-2-Clause
// RUN: morello-cc -nostdlib -I%S/Inputs %s -Wl,--gc-sections,-E -o %t
// RUN: { llvm-readelf -hlW %t; llvm-nm %t; llvm-objdump -s -j .text %t; } | FileCheck %s
// RUN: %S/Inputs/records %t | FileCheck %s --check-prefix=ORDER

// CHECK:      Type: EXEC
// CHECK:      Entry point address: 0x202001
// CHECK:      Flags: 0x10000
// CHECK:      LOAD 0x000000 0x0000000000200000 {{.*}} R 0x1000
// CHECK-NEXT: LOAD {{.*}} 0x0000000000201000 {{.*}} RW 0x1000
// CHECK-NEXT: LOAD {{.*}} 0x0000000000202000 {{.*}} R E 0x1000
// CHECK-NEXT: LOAD {{.*}} 0x0000000000203000 {{.*}} 0x001000 RW 0x1000
// CHECK-NEXT: LOAD {{.*}} 0x0000000000204000 {{.*}} RW 0x1000
// CHECK-NEXT: GNU_RELRO {{.*}} 0x0000000000203000 {{.*}} 0x001000 R
// Sections with names of their own lie with their kind.
// CHECK:      01 {{.*}} my_constants
// CHECK-NEXT: 02 .note.gnu.build-id .captable{{ *$}}
// CHECK-NEXT: 03 .text my_code{{ *$}}
// CHECK:      05 {{.*}} my_data {{.*}}my_zeros
// CHECK:      201040 {{.}} __captable_end
// CHECK:      201000 {{.}} __captable_start
// CHECK:      204000 {{.}} __relro_end
// CHECK:      203000 {{.}} __relro_start
// CHECK:      203000 {{.}} __text_end
// Both are ADRP, with bit 23 set, though the second reaches upwards.
// CHECK:      202000 e0fffff0 000080d0

	.include "macros.s"
	.globl _start
_start:	adrp c0, :got:data
	adrp c0, data

	.section my_code,"axR"
	function f
	.section my_constants,"aR"
	.byte 1
	.section my_data,"awR"
	object data, 1
	.section my_zeros,"awR",@nobits
	.zero 1

// ORDER:      early: sentry
// ORDER-NEXT: later: sentry
// ORDER-NEXT: last: sentry
	.section .init_array,"aw"
	pointer last, f
	.section .init_array.1000,"aw"
	pointer later, f
	.section .init_array.200,"aw"
	pointer early, f
