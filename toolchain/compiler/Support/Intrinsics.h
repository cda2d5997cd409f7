// SPDX-License-Identifier: BSD-2-Clause
// LLVM's table of intrinsics is fixed, so ours are declarations that it knows
// only by their attributes. The optimiser cannot see through them.

#ifndef MORELLO_SUPPORT_INTRINSICS_H
#define MORELLO_SUPPORT_INTRINSICS_H

#include <optional>

namespace llvm {
class Function;
class Module;
class Value;
} // namespace llvm

namespace morello {

enum class CapIntrinsic {
#define INTRINSIC(ID, ...) ID,
#include "Support/Intrinsics.def"
};

/// Declares the intrinsic in \p M. Its attributes replace any that it had.
llvm::Function *getDeclaration(llvm::Module &M, CapIntrinsic ID);

/// The intrinsic that \p V declares or calls, if any.
std::optional<CapIntrinsic> getCapIntrinsic(const llvm::Value *V);

} // namespace morello

#endif
