// SPDX-License-Identifier: BSD-2-Clause
// RUN: morello-cc -E -dM %s | FileCheck %s --implicit-check-not=__ARM_NEON --implicit-check-not=SVE
// RUN: morello-cc -E %s | FileCheck %s --check-prefix=FEATURES

// CHECK-DAG: #define __CHERI__ 1
// CHECK-DAG: #define __CHERI_PURE_CAPABILITY__ 2
// CHECK-DAG: #define __CHERI_CAP_PERMISSION_PERMIT_LOAD__ 0x20000
// CHECK-DAG: #define __GCC_ATOMIC_POINTER_LOCK_FREE 2
// CHECK-DAG: #define __INTPTR_TYPE__ __intcap
// CHECK-DAG: #define __PTRADDR_TYPE__ long unsigned int
// CHECK-DAG: #define __SIZEOF_POINTER__ 16
// CHECK-DAG: #define __SIZEOF_SIZE_T__ 8
// CHECK-DAG: #define __aarch64__ 1
// CHECK-DAG: #define __linux__ 1

#define HAS(X) __has_feature(X)
// FEATURES: yes 1 1 1 1 1 1
yes __has_feature(capabilities) __has_extension(capabilities) HAS(capabilities) __has_feature(c_atomic) __has_builtin(__builtin_cheri_tag_get) __has_attribute(cheri_no_provenance)
// FEATURES: no 0 0
no __has_feature(cxx_rtti) __has_builtin(__builtin_arm_ldrex)
#if __has_feature(capabilities) && !__has_feature(blocks)
// FEATURES: in a directive
in a directive
#endif
