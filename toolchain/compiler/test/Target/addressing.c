// SPDX-License-Identifier: BSD-2-Clause
// The forms of loads and stores.
// RUN: morello-cc -O2 -mllvm -verify-machineinstrs -fno-asynchronous-unwind-tables -S -o - %s | FileCheck %s

// CHECK-LABEL: scaled:
// CHECK: ldr c0, [c0, #48]
void *scaled(void **P) { return P[3]; }

// CHECK-LABEL: unscaled:
// CHECK: ldur c0, [c0, #-16]
void *unscaled(void **P) { return P[-1]; }

// CHECK-LABEL: indexed:
// CHECK: ldr c0, [c0, x1, lsl #4]
void *indexed(void **P, long I) { return P[I]; }

// CHECK-LABEL: extended:
// CHECK: ldrsh x0, [c0, w1, sxtw #1]
long extended(short *P, int I) { return P[I]; }

// CHECK-LABEL: floating:
// CHECK: ldr [[D:d[0-9]+]], [c0, w1, uxtw #3]
// CHECK-NEXT: fadd d0, {{.*}}[[D]]
double floating(double *P, unsigned I, double X) { return P[I] + X; }

// CHECK-LABEL: clear:
// CHECK: stp czr, czr, [c0]
void clear(void **P) { P[0] = 0, P[1] = 0; }

// CHECK-LABEL: copy:
// CHECK: ldrb [[W:w[0-9]+]], [c1], #1
// CHECK-NEXT: strb [[W]], [c0], #1
// CHECK-NEXT: cbnz [[W]]
void copy(char *To, char *From) {
  while ((*To++ = *From++))
    ;
}

// Each access to a device's register stays one access, of its own size.
// CHECK-LABEL: device:
// CHECK: ldr w{{[0-9]+}}, [c0]
// CHECK: ldr w{{[0-9]+}}, [c0, #4]
int device(volatile unsigned *P) { return (P[0] & 0xff) + P[1]; }

// Three bytes may be all that is in bounds.
// CHECK-LABEL: odd:
// CHECK-DAG: ldrh w{{[0-9]+}}, [c0]
// CHECK-DAG: ldrb w{{[0-9]+}}, [c0, #2]
struct __attribute__((packed)) Odd {
  unsigned Field : 24;
};
unsigned odd(struct Odd *P) { return P->Field; }
