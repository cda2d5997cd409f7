// SPDX-License-Identifier: BSD-2-Clause
// RUN: morello-cc -O2 -S -emit-llvm -o - %s | FileCheck %s
#include <string.h>

union Value {
  void *P;
  long L;
};
struct Mixed {
  void *P;
  long A, B;
};
struct Plain {
  long A, B, C;
};

// CHECK-LABEL: @through_union(
// CHECK-NEXT: [[P:%.*]] = load ptr, ptr %1, align 16
// CHECK-NEXT: address.get(ptr [[P]])
// CHECK-NEXT: store ptr [[P]], ptr %0, align 16
long through_union(union Value *To, union Value *From) {
  union Value Local = *From;
  *To = Local;
  return Local.L;
}

// CHECK-LABEL: @promoted(
// CHECK-NOT: alloca
// CHECK: store ptr
// CHECK: store ptr
void promoted(struct Mixed *To, struct Mixed *From) {
  struct Mixed Local = *From;
  Local.B++;
  *To = Local;
}

// CHECK-LABEL: @unknown_alignment(
// CHECK-NEXT: call void @memcpy(
void unknown_alignment(void *To, void *From) { memcpy(To, From, 16); }

static void move(void *To, void *From, size_t Size) { memmove(To, From, Size); }

// CHECK-LABEL: @too_short(
// CHECK-NEXT: call void @llvm.memmove
void too_short(void *To, void *From) { move(To, From, 15); }

// CHECK-LABEL: @plain_struct(
// CHECK-NEXT: call void @llvm.memcpy
void plain_struct(struct Plain *To, struct Plain *From) { *To = *From; }

// CHECK-LABEL: @only_read_as_data(
// CHECK-NOT: call
// CHECK: load i64
long only_read_as_data(void *From) {
  long Words[4];
  memcpy(Words, From, sizeof(Words));
  return Words[3];
}

// CHECK-LABEL: @byte_loop(
// CHECK-NOT: call
// CHECK: store i8
void byte_loop(char *restrict To, char *restrict From, size_t Size) {
  while (Size--)
    *To++ = *From++;
}
