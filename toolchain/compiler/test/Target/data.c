// SPDX-License-Identifier: BSD-2-Clause
// Capabilities in static data.
// RUN: morello-cc -O2 -mllvm -verify-machineinstrs -fno-asynchronous-unwind-tables -S -o - %s | FileCheck %s

extern int Array[4];
void function(void);

// Start-up code writes it, so it is not in .rodata.
// CHECK: .section .data.rel.ro
// CHECK: Mixed:
// CHECK-NEXT: .byte 1
// CHECK-NEXT: .zero 15
// CHECK-NEXT: .chericap Array+8
// CHECK-NEXT: .chericap function
// CHECK-NEXT: .chericap 5
// CHECK-NEXT: .chericap Array
// CHECK-NEXT: .xword function+1
// CHECK-NEXT: .zero 8
// CHECK-NEXT: .size Mixed, 96
const struct {
  char Byte;
  int *Element;
  void (*Function)(void);
  void *Integer;
  __UINTPTR_TYPE__ Capability;
  __PTRADDR_TYPE__ Address;
} Mixed = {1,         &Array[2],
           function,  (void *)5,
           (__UINTPTR_TYPE__)Array, (__PTRADDR_TYPE__)function};

// CHECK: .section .init_array
// CHECK: .chericap constructor
__attribute__((constructor)) void constructor(void) { function(); }
