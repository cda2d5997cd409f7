// SPDX-License-Identifier: BSD-2-Clause
// RUN: morello-cc -std=c23 -S -emit-llvm -Xclang -disable-llvm-passes -o - %s | FileCheck %s

// CHECK: @Bytes = {{.*}} [i128 47, i128 47, i128 32, i128 83]
unsigned __intcap Bytes[] = {
#embed __FILE__ limit(4)
};
