// SPDX-License-Identifier: BSD-2-Clause
// RUN: morello-cc -g -c %s -o %t.o -Wa,-defsym,STEP=48
// RUN: llvm-readelf -hSrsW %t.o | FileCheck %s --implicit-check-not=' UND eq'
// RUN: llvm-dwarfdump --debug-line --eh-frame %t.o | FileCheck %s --check-prefix=DWARF

// CHECK: Flags: 0x10000
// Each section that uses the table has its own, and each table its own records.
// CHECK:      [{{ *}}[[#FIRST:]]] .captable PROGBITS {{[0-9a-f]+ [0-9a-f]+}} 000010 00 WA 0 0 16
// CHECK-NEXT: __cap_relocs PROGBITS {{[0-9a-f]+ [0-9a-f]+}} 000028 00 AL [[#FIRST]] 0 8
// CHECK:      [{{ *}}[[#SECOND:]]] .captable PROGBITS {{[0-9a-f]+ [0-9a-f]+}} 000020 00 WAG
// CHECK-NEXT: __cap_relocs PROGBITS {{[0-9a-f]+ [0-9a-f]+}} 000050 00 ALG [[#SECOND]] 0 8
// CHECK:      '.rela.text'
// CHECK:      R_AARCH64_ADR_PREL_PG_HI21 {{.*}} .captable + 0
// CHECK-NEXT: R_AARCH64_LDST128_ABS_LO12_NC {{.*}} .captable + 0
// CHECK-NEXT: R_AARCH64_ADR_PREL_PG_HI21 {{.*}} .captable + 0
// CHECK:      '.rela.text.g'
// CHECK:      R_AARCH64_ADD_ABS_LO12_NC {{.*}} .captable + 10
// CHECK:      $x

	.arch morello
	.cfi_startproc
	adrp c0, :got:object
// DWARF: DW_CFA_offset: {{W29|reg29}} -32
// DWARF: 0x0000000000000000 [[#@LINE-2]]
	.cfi_offset c29, -32
	ldr c0, [c0, :got_lo12:object]
// DWARF-NEXT: 0x0000000000000004 [[#@LINE-1]]
	adrp c1, :got:object
	csel c0, c0, c1, eq
	add c0, c0, STEP
	.cfi_endproc

	.section .text.g,"axG",@progbits,g,comdat
	adrp c0, :got:object
	adrp c0, :gottprel:v
	add c0, c0, :gottprel_lo12:v
