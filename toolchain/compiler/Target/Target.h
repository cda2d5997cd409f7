// SPDX-License-Identifier: BSD-2-Clause
// The Morello code generator, as the rest of the compiler sees it.

#ifndef MORELLO_TARGET_TARGET_H
#define MORELLO_TARGET_TARGET_H

#include "llvm/IR/DataLayout.h"
#include "llvm/Support/CodeGen.h"
#include <memory>

namespace llvm {
class Module;
class TargetMachine;
class TargetOptions;
class raw_pwrite_stream;
} // namespace llvm

namespace morello {

inline constexpr char TargetTriple[] = "aarch64-unknown-linux-musl";
inline constexpr char LayoutString[] =
    "e-m:e-p:128:128:128:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-ni:1";

/// LayoutString with non-integral pointers, which LLVM's passes never turn into
/// integers or back. The syntax cannot say that of address space 0.
inline llvm::DataLayout getDataLayout() {
  llvm::DataLayout DL(LayoutString);
  const_cast<unsigned &>(DL.getNonIntegralAddressSpaces().front()) = 0;
  return DL;
}

std::unique_ptr<llvm::TargetMachine>
createTargetMachine(const llvm::TargetOptions &Options,
                    llvm::CodeGenOptLevel Level);

/// Writes \p M as assembly. What cannot be compiled is reported as an error to
/// the module's context, and gives false.
bool emitAssembly(llvm::Module &M, llvm::TargetMachine &TM,
                  llvm::raw_pwrite_stream &OS);

} // namespace morello

#endif
