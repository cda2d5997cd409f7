// SPDX-License-Identifier: BSD-2-Clause
// RUN: morello-cc -fsyntax-only -Xclang -verify=parse -DPARSE %s
// RUN: morello-cc -fsyntax-only -Xclang -verify=lower %s
// RUN: not morello-cc -fsyntax-only -ftrivial-auto-var-init=pattern %s 2>&1 | FileCheck %s
// CHECK: error: -ftrivial-auto-var-init=pattern is not supported for pure-capability code

#include <stdint.h>

#ifdef PARSE
int Object;
uintptr_t Masked = (uintptr_t)&Object & ~15; // parse-error {{not a compile-time constant}}
void *Forged = (void *)(long)&Object; // parse-error {{not a compile-time constant}} parse-warning {{no provenance}}
struct Wide { uintptr_t Bits : 65; }; // parse-error {{exceeds the width of its type (64 bits)}}
long Plain __attribute__((cheri_no_provenance)); // parse-error {{applies only to}}

void builtins(void *P, long L, struct Wide *W) {
  __builtin_cheri_tag_get(L); // parse-error {{operand of type 'long' is not a capability}}
  __builtin_cheri_tag_get(); // parse-error {{too few arguments}}
  P = __builtin_cheri_bounds_set(P, P); // parse-error {{incompatible pointer to integer conversion}}
  (void)&__builtin_cheri_tag_get; // parse-error {{builtin functions must be directly called}}
}
#else
typedef uintptr_t Vector __attribute__((vector_size(32)));
void vectors(Vector *V) { *V += *V; } // lower-error {{cannot hold capabilities}}

typedef unsigned Pointer __attribute__((mode(__pointer__))); // lower-error {{use 'uintptr_t'}}

void atomics(__int128 *P) { __sync_fetch_and_add(P, 1); } // lower-error {{atomic arithmetic on a 128-bit integer}}

void labels(void) {
  static intptr_t Distance = (intptr_t)&&A - (intptr_t)&&B; // lower-error {{difference of two labels}}
A:
B:;
}
#endif
