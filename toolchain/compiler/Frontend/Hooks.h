// SPDX-License-Identifier: BSD-2-Clause
// Declares both sides of each hook of Hooks.def.

#ifndef MORELLO_FRONTEND_HOOKS_H
#define MORELLO_FRONTEND_HOOKS_H

#include "clang/AST/FormatString.h"
#include "clang/Sema/Sema.h"
#include "llvm/IR/DIBuilder.h"

namespace morello {

using namespace clang;

using DynamicProperty =
    llvm::PointerUnion<llvm::DIExpression *, llvm::DIVariable *>;

namespace hook {
#define HOOK(NAME, RESULT, PARAMETERS, SYMBOL)                                 \
  RESULT NAME PARAMETERS __asm__("__wrap_" SYMBOL);
#include "Frontend/Hooks.def"
} // namespace hook

namespace real {
#define HOOK(NAME, RESULT, PARAMETERS, SYMBOL)                                 \
  RESULT NAME PARAMETERS __asm__("__real_" SYMBOL);
#include "Frontend/Hooks.def"
} // namespace real

} // namespace morello

#endif
