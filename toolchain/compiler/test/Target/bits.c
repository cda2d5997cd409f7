// SPDX-License-Identifier: BSD-2-Clause
// What code that handles packets does with bits.
// RUN: morello-cc -O2 -mllvm -verify-machineinstrs -fno-asynchronous-unwind-tables -S -o - %s | FileCheck %s

#include <arpa/inet.h>

// CHECK-LABEL: rotate:
// CHECK-NOT: mov
// CHECK: ror w0, w0, #19
unsigned rotate(unsigned X) { return X << 13 | X >> 19; }

// CHECK-LABEL: below:
// CHECK: cset w0, lo
// CHECK-NEXT: ret
long below(unsigned long A, unsigned long B) { return A < B; }

// CHECK-LABEL: port:
// CHECK: ldrh [[W:w[0-9]+]], [c0]
// CHECK-NEXT: rev16 w0, [[W]]
// CHECK-NEXT: ret
unsigned port(unsigned short *P) { return ntohs(*P); }

// The bits above an argument are not known.
// CHECK-LABEL: swap:
// CHECK-NOT: rev16
// CHECK: ret
unsigned swap(unsigned short X) { return ntohs(X); }

void f(void);

// CHECK-LABEL: flag:
// CHECK: ldrb [[W:w[0-9]+]], [c0]
// CHECK-NEXT: tb{{n?}}z [[W]], #7
void flag(unsigned char *P) {
  if (*P & 0x80)
    f();
}
