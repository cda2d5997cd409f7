// SPDX-License-Identifier: BSD-2-Clause
// RUN: morello-cc -O2 -S -o - %s | FileCheck %s

void use(void *);

// CHECK-LABEL: direct:
// CHECK: scbnds c0, c{{[0-9]+}}, #12
// CHECK: bl use
// CHECK: ldr w0, [{{csp|c29}},
int direct(void) {
  int Local[3];
  use(Local);
  return Local[2];
}

// CHECK-LABEL: whole_index:
// CHECK: add [[SUM:x[0-9]+]], x{{[12]}}, x{{[12]}}
// CHECK-NEXT: ldr w0, [c0, [[SUM]], lsl #2]
int whole_index(int *P, long I, long J) { return P[I + J]; }

// CHECK-LABEL: column:
// CHECK: .LBB{{.*}}:
// CHECK-NOT: {{mul|madd}}
// CHECK: add [[P:c[0-9]+]], [[P]], #360
int column(int (*Matrix)[90], long Column) {
  int Sum = 0;
  for (long Row = 0; Row < 90; Row++)
    Sum += Matrix[Row][Column];
  return Sum;
}

// CHECK: .p2align 5
// CHECK-NEXT: Padded:
// CHECK: .size Padded, 70016
char Padded[70001] = {1};
