// SPDX-License-Identifier: BSD-2-Clause
// RUN: morello-cc -fsyntax-only -Wall -Xclang -verify=c,provenance,misuse %s
// RUN: morello-cc -fsyntax-only -Wall -Xclang -verify=c,misuse -Wno-cheri-provenance %s
// RUN: morello-cc -fsyntax-only -Wall -Xclang -verify=c -Wno-cheri -Wno-cheri-prototypes %s
// RUN: not morello-cc -fsyntax-only -Werror=cheri-provenance %s 2>&1 | FileCheck %s

#include <inttypes.h>
#include <stdio.h>

void *casts(long L, int I, uintptr_t U, void *P) {
  P = (char *)L; // misuse-warning {{cast from 'long', which has no provenance, to 'char *'}}
  P = (void *)I; // misuse-warning {{cast from 'int'}}
  P = (void *)((unsigned long)P & -16); // misuse-warning {{cast from 'unsigned long'}}
  P = (void *)U;
  P = (void *)(uintptr_t)I;
  P = (void *)-1;
  L = (long)P;
  I = (int)P; // c-warning {{cast to smaller integer type 'int'}}
  return P;
}

typedef uintptr_t Count __attribute__((cheri_no_provenance));
struct Node { uintptr_t Flags __attribute__((cheri_no_provenance)); };

uintptr_t operators(uintptr_t A, uintptr_t B, Count C, struct Node *N) {
  // CHECK: warnings.c:[[@LINE+1]]:9: error: both operands {{.*}} [-Werror,-Wcheri-provenance]
  A = A | B; // provenance-warning {{both operands ('uintptr_t' (aka 'unsigned __intcap') and 'uintptr_t') may be pointers}}
  A = (A & 7) + B; // provenance-warning {{both operands}}
  A = (size_t)(A & 7) + B;
  A = A - B + 1;
  A |= B;
  A = C + A;
  A = N->Flags | A;
  A = A << 64; // c-warning {{shift count >= width of type}}
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wcheri-provenance"
  A = A ^ B;
#pragma clang diagnostic pop
  return A;
}

struct __attribute__((packed)) Packed {
  void *P; // misuse-warning {{field 'P' of 'struct Packed' holds a capability but is aligned to 1 byte,}}
  long L;
};
struct __attribute__((packed, aligned(16))) Shifted {
  void *P;
  long L;
  struct Node Nodes[2]; // misuse-warning {{aligned to 8 bytes}}
};
#pragma pack(push, 4)
struct Pragma { _Atomic(int *) P; }; // misuse-warning {{aligned to 4 bytes}}
#pragma pack(pop)
struct __attribute__((packed, annotate("underaligned_capability"))) Meant { void *P; };

void formats(uintptr_t U, void *P) {
  printf("%#p %" PRIxPTR, P, U);
  printf("%d", U); // c-warning {{format specifies type 'int'}}
}
