// SPDX-License-Identifier: BSD-2-Clause
// Each stage can be the first or the last, and they all agree.
// RUN: cp %s a.c && morello-cc -O2 -c a.c && mv a.o direct.o
// RUN: morello-cc -O2 -S a.c && morello-cc -c a.s && cmp a.o direct.o
// RUN: morello-cc -O2 -E a.c -o a.i && morello-cc -O2 -c a.i
// RUN: llvm-nm a.o | FileCheck %s
// RUN: morello-cc -O2 -S -emit-llvm a.c && morello-cc -O2 -c a.ll
// RUN: llvm-nm a.o | FileCheck %s
// RUN: morello-cc -x c -c - -o - < a.c | llvm-nm - | FileCheck %s
// RUN: morello-cc -c a.c -o /dev/stdout | llvm-nm - | FileCheck %s
// RUN: echo '-c "a.c" -o "b %%.o"' > options && morello-cc @options
// RUN: llvm-nm 'b %%.o' | FileCheck %s
// RUN: cp a.c ./-b.c && morello-cc -c -o b.o -- -b.c
// RUN: llvm-nm b.o | FileCheck %s
// CHECK: T main

// RUN: morello-cc -c -MD -MP a.c && FileCheck %s --check-prefix=DEPS < a.d
// RUN: morello-cc -M a.c | FileCheck %s --check-prefix=DEPS
// DEPS: a.o: a.c
// DEPS: /include/stddef.h

// RUN: morello-cc -g -c a.c && llvm-dwarfdump --verify a.o
// RUN: for level in 0 1 2 3 s z g fast; do morello-cc -O$level a.c; done
// RUN: test -x a.out

// Options that make and configure pass get no warning.
// RUN: for stage in -E -c ""; do \
// RUN:   morello-cc $stage a.c -o out -Werror -march=morello -mabi=purecap \
// RUN:     -pipe -pthread -fPIC -fstack-protector-strong -fexceptions 2>&1 \
// RUN:     | count 0; \
// RUN: done
// RUN: morello-cc a.c -Werror -static -no-pie -rdynamic -lm -ldl -lpthread \
// RUN:   -Wl,-z,now,-z,relro,--as-needed,-rpath,/lib -Wl,-Map,map 2>&1 | count 0
// RUN: grep -q __cap_relocs map

#include <stddef.h>

int main(void) { return 0; }
