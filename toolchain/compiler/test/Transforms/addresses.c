// SPDX-License-Identifier: BSD-2-Clause
// LLVM sees the address of a capability only as the result of a call.
// RUN: morello-cc -O2 -S -emit-llvm -o - %s | FileCheck %s --implicit-check-not=ptrtoint --implicit-check-not=inttoptr

// CHECK-LABEL: @choose(
// CHECK: icmp eq i64
// CHECK-NEXT: select i1 %{{.*}}, ptr %0, ptr %1
void *choose(void *A, void *B) { return A == B ? A : B; }

// CHECK-LABEL: @or_null(
// CHECK: select i1 %{{.*}}, ptr null, ptr %0
void *or_null(void *P) { return P ? P : 0; }

// CHECK-LABEL: @launder(
// CHECK: getelementptr {{.*}}ptr null
void *launder(void *P) { return (void *)(__uintcap_t)(long)P; }

// What has the same origin is compared and subtracted as well as ever.
// CHECK-LABEL: @distance(
// CHECK-NEXT: ret i64 %1
long distance(int *P, long N) { return (char *)P + N - (char *)P; }

// CHECK-LABEL: @count(
// CHECK-NEXT: ret i32 100
int count(int *P) {
  int N = 0;
  for (int *Q = P; Q != P + 100; Q++)
    N++;
  return N;
}

void found(void), missing(void), search(void);
static char Result;
static char *find(int Key) { return Key ? search(), &Result : 0; }

// CHECK-LABEL: @threaded(
// CHECK-NOT: address.get
// CHECK: ret void
void threaded(int Key) { find(Key) ? found() : missing(); }
