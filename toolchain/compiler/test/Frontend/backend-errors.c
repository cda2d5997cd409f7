// SPDX-License-Identifier: BSD-2-Clause
// What the back end finds has a file and a line, without -g too.
// RUN: not morello-cc -O2 -S -o /dev/null %s 2>&1 | FileCheck %s

__attribute__((error("do not call"))) void forbidden(void);

void caller(int N) {
  if (N * 0)
    forbidden();
  // CHECK-NOT: error:
  // CHECK: backend-errors.c:[[@LINE+1]]:3: error: call to 'forbidden' declared with 'error' attribute: do not call
  forbidden();
}
