// SPDX-License-Identifier: BSD-2-Clause
// The builtins of CHERI C. Each call becomes one of an intrinsic as it is
// parsed.

#ifndef MORELLO_FRONTEND_BUILTINS_H
#define MORELLO_FRONTEND_BUILTINS_H

#include "clang/Basic/Builtins.h"

namespace morello {

llvm::ArrayRef<clang::Builtin::Info> getCheriBuiltins();

} // namespace morello

#endif
