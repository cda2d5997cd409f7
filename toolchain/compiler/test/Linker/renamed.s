// SPDX-License-Identifier: BSD-2-Clause
// Symbols keep their bounds when the linker or objcopy gives them other names.
// RUN: split-file %s src && mv src/* .
// RUN: morello-cc -c -I%S/Inputs main.s other.s
// RUN: llvm-objcopy --redefine-sym old=new main.o
// RUN: morello-cc -nostdlib main.o other.o -Wl,--wrap=f,--defsym=alias=new,--defsym,alias2=f -o %t
// RUN: %S/Inputs/records %t | FileCheck %s

//--- main.s
	.include "macros.s"
	.globl _start
	function _start
	.data
	pointer p1, old
// CHECK: p1: writable new 0 5
	pointer p2, alias
// CHECK: p2: writable new 0 5
	pointer p3, f
// CHECK: p3: sentry wrapper+1
	pointer p4, __real_f
// CHECK: p4: sentry f+1

//--- other.s
	.include "macros.s"
	.globl f, __wrap_f, new
	function f
wrapper:
	function __wrap_f
	.data
	object new, 5
