// SPDX-License-Identifier: BSD-2-Clause
// An i128 travels as a ptr, and is an integer only for 128-bit arithmetic.
// RUN: morello-cc -O0 -S -emit-llvm -o - %s | FileCheck %s --check-prefix=O0
// RUN: morello-cc -O2 -S -emit-llvm -o - %s | FileCheck %s

struct One {
  void *P;
};

// O0-LABEL: define {{.*}}ptr @wrapped(ptr
// O0-NOT: i128 %
// O0: ret ptr
// CHECK-LABEL: define {{.*}}ptr @wrapped(ptr
// CHECK-NEXT: ret ptr %0
struct One wrapped(struct One S) { return S; }

// CHECK-LABEL: @exchange(
// CHECK-NEXT: atomicrmw xchg ptr %0, ptr %1
void *exchange(void **P, void *Q) { return __atomic_exchange_n(P, Q, 5); }

// CHECK-LABEL: @operands(
// CHECK-NEXT: call { ptr, i32 } asm "", "=r,=r,r"(ptr %0)
__uintcap_t operands(__uintcap_t U) {
  int Other;
  __asm__("" : "=r"(U), "=r"(Other) : "r"(U));
  return U;
}

// The halves of a sum stay in integers through a loop.
// CHECK-LABEL: @sum(
// CHECK-NOT: high.set
// CHECK: add nsw i128
// CHECK-NOT: high.set
// CHECK: br i1
// CHECK: call ptr @llvm.cheri.cap.high.set
__int128 sum(const long *P, int N) {
  __int128 Sum = 0;
  do
    Sum += P[N];
  while (N--);
  return Sum;
}
