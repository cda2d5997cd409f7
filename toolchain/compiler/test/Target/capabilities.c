// SPDX-License-Identifier: BSD-2-Clause
// Where a capability is needed whole, and where only its address.
// RUN: morello-cc -O2 -mllvm -verify-machineinstrs -fno-asynchronous-unwind-tables -S -o - %s | FileCheck %s

// The move is what clears the tag.
// CHECK-LABEL: strip:
// CHECK: mov x0, x0
void *strip(void *P) { return (void *)(__UINTPTR_TYPE__)(__PTRADDR_TYPE__)P; }

// CHECK-LABEL: lower:
// CHECK: cmp x0, x1
// CHECK-NEXT: csel c0, c0, c1, lo
void *lower(char *A, char *B) { return A < B ? A : B; }

// CHECK-LABEL: identical:
// CHECK: chkeq c0, c1
// CHECK-NEXT: cset w0, eq
_Bool identical(void *A, void *B) { return __builtin_cheri_equal_exact(A, B); }

// CHECK-LABEL: advance:
// CHECK: add c0, c0, w1, sxtw #2
int *advance(int *P, int N) { return P + N; }

// CHECK-LABEL: bound:
// CHECK: scbnds c0, c0, #63, lsl #4
void *bound(void *P) { return __builtin_cheri_bounds_set(P, 1008); }

// CHECK-LABEL: local:
// CHECK: add c0, csp, #{{[0-9]+}}
// CHECK-NEXT: scbnds c0, c0, #10
// CHECK-NEXT: bl use
void use(void *);
void local(void) {
  char Buffer[10];
  use(Buffer);
}

// CHECK-LABEL: global:
// CHECK: adrp c0, :got:Global
// CHECK-NEXT: ldr c0, [c0, :got_lo12:Global]
extern int Global;
int *global(void) { return &Global; }

// CHECK-LABEL: thread:
// CHECK: :gottprel:Thread
// CHECK: ldp [[OFFSET:x[0-9]+]], [[SIZE:x[0-9]+]]
// CHECK: mrs [[TP:c[0-9]+]], ctpidr_el0
// CHECK: add [[START:c[0-9]+]], [[TP]], [[OFFSET]]
// CHECK: scbnds c0, [[START]], [[SIZE]]
extern _Thread_local int Thread;
int *thread(void) { return &Thread; }

// CHECK-LABEL: exchange:
// CHECK: casal [[OLD:c[0-9]+]], c2, [c0]
// CHECK: chkeq [[OLD]], c1
_Bool exchange(void **P, void *Old, void *New) {
  return __atomic_compare_exchange_n(P, &Old, New, 0, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST);
}
