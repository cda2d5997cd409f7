// SPDX-License-Identifier: BSD-2-Clause
// Every kind of symbol gets its own bounds, however the program is linked.
// RUN: split-file %s src && mv src/* .
// RUN: morello-cc -c -I%S/Inputs main.s other.s
// RUN: morello-cc -nostdlib main.o other.o -o plain
// RUN: %S/Inputs/records plain | FileCheck %s
// RUN: morello-cc -nostdlib main.o other.o -s -o stripped
// RUN: %S/Inputs/records stripped plain | FileCheck %s
// RUN: llvm-nm stripped 2>&1 | grep 'no symbols'
// RUN: morello-cc -nostdlib main.o other.o -Wl,-x -o no-locals
// RUN: %S/Inputs/records no-locals plain | FileCheck %s
// RUN: morello-cc -nostdlib main.o other.o -Wl,--gc-sections,--icf=all,-O2 -o small
// RUN: %S/Inputs/records small | FileCheck %s
// RUN: llvm-ar rc 'lib(1).a' other.o && morello-cc -nostdlib main.o 'lib(1).a' -o archive
// RUN: %S/Inputs/records archive | FileCheck %s
// RUN: llvm-ar rcT libthin.a other.o && morello-cc -nostdlib main.o -L. -lthin -o thin
// RUN: %S/Inputs/records thin | FileCheck %s
// RUN: morello-cc -r main.o other.o -o both.o && morello-cc -nostdlib both.o -o partial
// RUN: %S/Inputs/records partial | FileCheck %s
// RUN: llvm-objcopy --localize-symbol=global both.o && morello-cc -nostdlib both.o -o local
// RUN: %S/Inputs/records local | FileCheck %s
// RUN: morello-cc -nostdlib main.o other.o -o again && cmp plain again

//--- main.s
	.include "macros.s"
	.globl _start
	function _start
	function static_function
	nop
label:	nop

	.data
	pointer p1, static + 3
// CHECK: p1: writable static 3 5
	pointer p2, global - 1
// CHECK: p2: writable global -1 7
	pointer p3, hidden
// CHECK: p3: writable hidden 0 9
	pointer p4, constant
// CHECK: p4: read-only constant 0 11
	pointer p5, relro
// CHECK: p5: read-only relro 0 13
	pointer p6, common
// CHECK: p6: writable common 0 40
	pointer p7, local_common
// CHECK: p7: writable local_common 0 17
	pointer p8, overridden
// CHECK: p8: writable overridden 0 19
	pointer p9, large
// CHECK: p9: writable large 0 65536

// These share an address with another symbol, but not its size.
	pointer q1, alias_empty
// CHECK: q1: writable global 0 0
	pointer q2, alias_head
// CHECK: q2: writable global 0 2
	pointer q3, alias_whole
// CHECK: q3: writable global 0 7
	pointer q4, alias_tail
// CHECK: q4: writable {{[0-9a-f]+}} 0 4
	pointer q5, alias_local
// CHECK: q5: writable static 2 5
	pointer q6, alias_weakref
// CHECK: q6: writable global 0 7
	pointer q7, .Lstring + 1
// CHECK: q7: read-only [[STRING:[0-9a-f]+]] 1 6
	pointer q8, .Lsuffix
// CHECK: q8: read-only {{[0-9a-f]+}} 0 3

	pointer r1, global_function
// CHECK: r1: sentry global_function+1
	pointer r2, static_function
// CHECK: r2: sentry static_function+1
	pointer r3, label
// CHECK: r3: code label+1
	pointer r4, undefined_weak
// CHECK: r4: done 0 0
	pointer r5, undefined_weak + 8
// CHECK: r5: done 8 0
	pointer r6, absolute
// CHECK: r6: done 1234 0
	pointer r7, __start_set
// CHECK: r7: writable member 0 23
	pointer r8, __stop_set
// CHECK: r8: {{.*}} 0 0
	pointer r9, __init_array_start
// CHECK: r9: read-only constructor 0 16
	pointer s1, __ehdr_start
// CHECK: s1: read-only 200000 0 {{[1-9][0-9][0-9]$}}
	pointer s2, same_string
// CHECK: same_string: read-only [[STRING]] 0 6

	object static, 5
	.weak overridden, undefined_weak
	object overridden, 1
	.comm common, 8, 8
	.local local_common
	.comm local_common, 17, 1
	.set alias_local, static + 2
	.weakref alias_weakref, global

	.section .rodata.str1.1,"aMS",@progbits,1
.Lstring: .asciz "hello"
	.size .Lstring, 6
.Lsuffix: .asciz "lo"
	.size .Lsuffix, 3
	.section .init_array,"aw"
	pointer constructor, static_function
	.text
	.reloc ., R_AARCH64_NONE, p1

//--- other.s
	.include "macros.s"
	.globl global, hidden, constant, relro, overridden, large, global_function, absolute
	.globl alias_empty, alias_head, alias_whole, alias_tail, same_string, member
	.hidden hidden
	function global_function
	.data
	object alias_empty, 0
	object global, 7
	.set alias_head, global
	.size alias_head, 2
	.set alias_whole, global
	.set alias_tail, global + 3
	object hidden, 9
	object overridden, 19
	object large, 65536, 32
	pointer same_string, .Lstring
	.comm common, 40, 8
	.set absolute, 1234
	.section .rodata
	object constant, 11
	.section .data.rel.ro,"aw"
	object relro, 13
	.section set,"aw"
	object member, 23
	.section .rodata.str1.1,"aMS",@progbits,1
.Lstring: .asciz "hello"
	.size .Lstring, 6
