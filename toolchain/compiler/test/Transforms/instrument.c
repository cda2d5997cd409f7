// SPDX-License-Identifier: BSD-2-Clause
// RUN: morello-cc -finstrument-functions -S -emit-llvm -o - %s | FileCheck %s
// RUN: morello-cc -finstrument-functions-after-inlining -O2 -S -emit-llvm -o - %s | FileCheck %s

// CHECK: call void @__cyg_profile_func_enter(ptr {{.*}}@traced
// CHECK: call void @__cyg_profile_func_exit(ptr {{.*}}@traced
void traced(void) {}
