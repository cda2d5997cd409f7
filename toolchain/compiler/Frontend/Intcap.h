// SPDX-License-Identifier: BSD-2-Clause
// The type __intcap: a capability that counts as a 64-bit integer.
//
// It is clang's builtin __int128 under another name, which gives it the size,
// the rank and the atomics that it needs. A program's own __int128 is
// _BitInt(128). While the program is parsed, clang is told that __intcap has 64
// value bits, so conversions, constant expressions and warnings are those of
// CHERI C. Lowering.h then removes all arithmetic on it, and clang generates
// code for what is left as for any 128-bit integer.

#ifndef MORELLO_FRONTEND_INTCAP_H
#define MORELLO_FRONTEND_INTCAP_H

#include "clang/AST/Type.h"

namespace morello {

inline constexpr unsigned AddressWidth = 64;
inline constexpr unsigned CapabilityWidth = 128;

/// Whether \p T is a signed or unsigned __intcap, or an enum based on one.
bool isIntcap(clang::QualType T);

inline bool isCapability(clang::QualType T) {
  return T->isPointerType() || T->isNullPtrType() || isIntcap(T);
}

/// The integer type with the values of the __intcap type \p T.
clang::QualType getAddressType(const clang::ASTContext &Context,
                               clang::QualType T);

/// While one of these exists, clang takes __intcap for a 128-bit integer.
struct CodeGenScope {
  CodeGenScope();
  ~CodeGenScope();
};

} // namespace morello

#endif
