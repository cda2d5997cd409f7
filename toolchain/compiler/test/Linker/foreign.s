// SPDX-License-Identifier: BSD-2-Clause
// Code that is not pure-capability is refused, wherever it comes from.
// RUN: morello-cc -c %s -o main.o
// RUN: echo 'void f(void) {}' > f.c
// RUN: clang --target=aarch64-linux-musl -c f.c -o hybrid.o
// RUN: clang --target=x86_64-linux-musl -c f.c -o x86.o
// RUN: clang --target=aarch64-linux-musl -flto -c f.c -o bitcode.o
// RUN: ld.lld -shared hybrid.o -o shared.so
// RUN: for input in hybrid.o bitcode.o; do \
// RUN:   not morello-cc -nostdlib main.o $input 2>&1 | FileCheck %s -DNAME=$input; \
// RUN:   not morello-cc -r main.o $input 2>&1 | FileCheck %s -DNAME=$input; \
// RUN: done
// RUN: not morello-cc -nostdlib main.o x86.o 2>&1 | grep 'x86.o is incompatible'
// RUN: not morello-cc -nostdlib main.o -Wl,-Bdynamic shared.so 2>&1 | FileCheck %s -DNAME=shared.so
// RUN: llvm-ar rc libf.a hybrid.o
// RUN: not morello-cc -nostdlib main.o -L. -lf 2>&1 | FileCheck %s '-DNAME=./libf.a(hybrid.o)'
// RUN: echo 'INPUT(hybrid.o)' > libscript.a
// RUN: not morello-cc -nostdlib main.o -L. -lscript 2>&1 | FileCheck %s -DNAME=hybrid.o
// RUN: test ! -e a.out
// CHECK: error: {{(./)?}}[[NAME]] is not a pure-capability object

	.globl _start
_start:	bl f
