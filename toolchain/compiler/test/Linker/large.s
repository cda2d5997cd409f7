// SPDX-License-Identifier: BSD-2-Clause
// From 16 MiB on, the bounds of the code need more than a page's alignment.
// RUN: morello-cc -nostdlib %s -o %t && llvm-nm %t | FileCheck %s && rm %t
// CHECK: {{[08]}}000 {{.}} __captable_start
// CHECK: {{[08]}}000 {{.}} __text_end

	.globl _start
_start:	adrp c0, :got:_start
	.zero 17 << 20
