// SPDX-License-Identifier: BSD-2-Clause
// RUN: morello-cc -O2 -S -emit-llvm -o - %s | FileCheck %s

void use(void *);
static void set(int *P, int Index) { P[Index] = 7; }

// CHECK-LABEL: @proven(
// CHECK-NEXT: ret i32 7
int proven(void) {
  int Local[2];
  set(Local, 1);
  return Local[1];
}

// CHECK-LABEL: @overflows(
// CHECK: bounds.set.stack(ptr {{.*}}, i64 8)
// CHECK: store i32 7
void overflows(void) {
  int Local[2];
  set(Local, 2);
}

// CHECK-LABEL: @size_is_known(
// CHECK: ret i64 6
long size_is_known(void) {
  char Local[10], *P = Local + 4;
  use(Local);
  return __builtin_object_size(P, 0);
}

static const int Table[] = {3, 4};
static int get(const int *P, int Index) { return P[Index]; }

// CHECK-LABEL: @folded(
// CHECK-NEXT: ret i32 4
int folded(void) { return get(Table, 1); }

// CHECK-LABEL: @not_folded(
// CHECK: @llvm.morello.guard(ptr {{.*}}@Table, i64 8)
// CHECK: load i32
int not_folded(void) { return get(Table, 2); }

int First[8], Second[8];

// CHECK-LABEL: @distinct(
// CHECK: ret i32 1
int distinct(int I, int J) {
  First[I] = 1;
  Second[J] = 2;
  return First[I];
}
