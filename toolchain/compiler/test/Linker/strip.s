// SPDX-License-Identifier: BSD-2-Clause
// Stripping keeps a segment loadable, though it starts with empty arrays.
// RUN: morello-cc -nostdlib -s %s -o %t
// RUN: llvm-readelf -lW %t | FileCheck %s
// CHECK:     R E
// CHECK-NEXT: LOAD 0x{{[0-9a-f]+}}000 0x{{[0-9a-f]+}}000
// CHECK:     GNU_RELRO 0x{{[0-9a-f]+}}000

	.globl _start
_start:	.zero 3100
	.section .data.rel.ro,"aw"
	.zero 4176
