// SPDX-License-Identifier: BSD-2-Clause
// The IR that the passes get.
// RUN: morello-cc -S -emit-llvm -Xclang -disable-llvm-passes -o - %s | FileCheck %s \
// RUN:   --implicit-check-not='{{(add|sub|and|or|xor|shl|icmp .*|sext .* to) i128}}' --implicit-check-not=' va_arg '

#include <stdarg.h>
#include <stdint.h>

// CHECK: @Table = {{.*}} [i128 18446744073709551615, i128 ptrtoint (ptr getelementptr (i8, ptr @Table, i64 4) to i128)]
intptr_t Table[2] = {-1, (intptr_t)Table + 4};

// CHECK-LABEL: @mask(
// CHECK: [[OLD:%.*]] = trunc i128 {{.*}} to i64
// CHECK: [[NEW:%.*]] = and i64 [[OLD]], -16
// CHECK: call ptr @llvm.cheri.cap.address.set(ptr {{.*}}, i64 [[NEW]])
uintptr_t mask(uintptr_t P) { return P & ~15; }

// CHECK-LABEL: @advance(
// CHECK: getelementptr i8, ptr {{.*}}, i64 4
uintptr_t advance(uintptr_t P) { return 4 + P; }

// Only the address is needed, so no capability is made.
// CHECK-LABEL: @hash(
// CHECK-NOT: call
// CHECK: ret i32
int hash(uintptr_t P) { return (P >> 4) % 31 == 0; }

// CHECK-LABEL: @widen(
// CHECK: [[LONG:%.*]] = sext i32 {{.*}} to i64
// CHECK: zext i64 [[LONG]] to i128
intptr_t widen(int I) { return I; }

// CHECK-LABEL: i128 @boxed(i128
// CHECK-NOT: to i64
// CHECK: ret i128
struct Box {
  void *P;
} boxed(struct Box B) {
  return B;
}

// CHECK-LABEL: @next(
// CHECK: [[SLOT:%.*]] = load ptr, ptr [[LIST:%.*]], align 16
// CHECK: [[NEXT:%.*]] = getelementptr i8, ptr [[SLOT]], i64 16
// CHECK: store ptr [[NEXT]], ptr [[LIST]]
// CHECK: load i32, ptr [[SLOT]]
int next(va_list List) { return va_arg(List, int); }
