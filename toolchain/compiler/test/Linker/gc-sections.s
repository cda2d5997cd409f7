// SPDX-License-Identifier: BSD-2-Clause
// The table and the records keep nothing alive, and lose nothing that is.
// RUN: morello-cc -nostdlib -I%S/Inputs %s -Wl,--gc-sections -o %t
// RUN: %S/Inputs/records %t | FileCheck %s --implicit-check-not=:
// RUN: llvm-nm %t | not grep dead
// CHECK: {{[0-9a-f]+}}: writable live 0 16
// CHECK: live: sentry callback+1

	.include "macros.s"
	.globl _start
_start:	adrp c0, :got:live
	.section .text.callback,"ax"
	function callback
	.section .data.live,"aw"
	pointer live, callback

	.section .text.dead,"ax"
dead_function:
	adrp c0, :got:dead
	adrp c0, :got:live
	adrp c0, :got:dead_and_undefined
	.section .data.dead,"aw"
	pointer dead, dead_function
