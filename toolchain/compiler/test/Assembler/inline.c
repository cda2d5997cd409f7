// SPDX-License-Identifier: BSD-2-Clause
// An error in inline assembly names the line of C.
// RUN: not morello-cc -c %s -o %t.o 2>&1 | FileCheck %s

void f(void) {
  // CHECK: inline.c:[[@LINE+1]]:{{.*}} error: the base of an address must be
  __asm__("ldr w0, [x1]");
}
