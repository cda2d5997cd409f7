// SPDX-License-Identifier: BSD-2-Clause
// What is easier to put right in clang's IR than in its input.

#ifndef MORELLO_FRONTEND_REPAIRIR_H
#define MORELLO_FRONTEND_REPAIRIR_H

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace morello {

/// Finishes the IR that clang made from a lowered translation unit.
void repairIR(llvm::Module &M);

/// The part of that which is in StrictFP.cpp.
void lowerStrictFP(llvm::Function &F);

} // namespace morello

#endif
