// SPDX-License-Identifier: BSD-2-Clause
// The procedure call standard.
// RUN: morello-cc -O2 -mllvm -verify-machineinstrs -fno-asynchronous-unwind-tables -S -o - %s | FileCheck %s

// CHECK-LABEL: mixed:
// CHECK-DAG: mov w0, #1
// CHECK-DAG: mov x1, xzr
// CHECK-DAG: fmov d0, #2.5
// CHECK-DAG: mov x2, #3
// CHECK: b take
void take(int, void *, double, long);
void mixed(void) { take(1, 0, 2.5, 3); }

// A capability on the stack is aligned.
// CHECK-LABEL: tenth:
// CHECK: ldr c0, [csp, #16]
void *tenth(int A, int B, int C, int D, int E, int F, int G, int H, int I,
            void *J) {
  return J;
}

// CHECK-LABEL: large:
// CHECK: str c0, [c8
struct Large {
  void *P;
  long L;
};
struct Large large(void *P) { return (struct Large){P, 1}; }

// CHECK-LABEL: saves:
// CHECK: stp c29, c30, [csp, #-48]!
// CHECK-NEXT: str c19, [csp, #32]
// CHECK-NEXT: add c29, csp, #0
// CHECK: blr c1
// CHECK: ldr c19, [csp, #32]
// CHECK-NEXT: ldp c29, c30, [csp], #48
// CHECK-NEXT: ret
void *saves(void *P, void (*F)(void)) {
  F();
  return P;
}

// CHECK-LABEL: variadic:
// CHECK: scbnds [[AREA:c[0-9]+]], c{{[0-9]+}}, #32
// CHECK: clrperm c9, [[AREA]]
// CHECK: bl print
void print(const char *, ...);
void variadic(const char *Format) { print(Format, 1, 2.0); }

// The assembler must not take this name for a register.
// CHECK-LABEL: quoted:
// CHECK: b "x1"
void x1(void);
void quoted(void) { x1(); }
